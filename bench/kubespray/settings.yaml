# What Kubespray needs in the lab. Each line takes work off it, and none adds any. The benchmark adds the versions.

# It downloads from each guest's loopback, where the benchmark has put the lab's mirror.
dl_k8s_io_url: http://127.0.0.1:8080
github_url: http://127.0.0.1:8080
# The lab's programs are other builds than those that it has checksums of.
kubeadm_binary_checksum: ""
kubelet_binary_checksum: ""
kubectl_binary_checksum: ""
cni_binary_checksum: ""
containerd_checksum: ""
runc_binary_checksum: ""
crictl_binary_checksum: ""
nerdctl_archive_checksum: ""

# The guests have their packages, runtime and images.
pkgs: {}
ping_access_ip: false
deploy_container_engine: false
download_container: false
# It unpacks these two even so, and then uses neither. Any archive will do.
crictl_download_url: "{{ cni_download_url }}"
nerdctl_download_url: "{{ cni_download_url }}"

# The same programs as drover runs, and no others.
etcd_deployment_type: kubeadm
etcd_image_repo: registry.k8s.io/etcd
etcd_image_tag: 3.6.5-0
kube_network_plugin: flannel
flannel_backend_type: host-gw
flannel_image_repo: ghcr.io/flannel-io/flannel
flannel_init_image_repo: ghcr.io/flannel-io/flannel-cni-plugin
flannel_cni_version: 1.9.1-flannel1
kube_proxy_mode: iptables
enable_nodelocaldns: false
enable_dns_autoscaler: false
loadbalancer_apiserver_localhost: false
resolvconf_mode: none

# Guests share this machine's kernel, and may not change its settings.
kubelet_protect_kernel_defaults: false
sysctl_minimum_values: {}
kube_proxy_conntrack_max_per_core: 0
