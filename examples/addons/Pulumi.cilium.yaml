# Cilium in place of flannel and kube-proxy. See docs/addons.md.
config:
  drover:env: example
  drover:cluster:
    name: cilium
    kubernetesVersion: 1.36.8
    masters: 3
    nodes: 6
    endpoint: 10.20.0.10
    podSubnet: 10.244.0.0/16
    podNetwork: none
    kubeadm:
      proxy: {disabled: true}
    addons:
      - name: cilium
        chart: cilium
        repo: https://helm.cilium.io
        version: 1.18.4
        namespace: kube-system
        podNetwork: true
        values:
          # With no kube-proxy, the API's Service address works only once Cilium runs.
          kubeProxyReplacement: true
          k8sServiceHost: 10.20.0.10
          k8sServicePort: 6443
          # Each node's range of podSubnet. Cilium's own default, 10.0.0.0/8, holds the nodes' subnet.
          ipam: {mode: kubernetes}
          # The nodes share a subnet, so no tunnel is needed.
          routingMode: native
          autoDirectNodeRoutes: true
          ipv4NativeRoutingCIDR: 10.244.0.0/16
