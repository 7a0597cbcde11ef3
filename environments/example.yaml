# yaml-language-server: $schema=../schema/environment.json
#
# One site, which several stacks may share. Copy it to environments/NAME.yaml, put your own names in,
# and write `drover:env: NAME` in the stack file. docs/configuration.md has every key.
name: example
datacenter: Main DC
domain: k8s.example.com # a node is <name>.k8s.example.com; no DNS records are needed
template: ubuntu-2404 # needs cloud-init, sshd and VMware tools
folder: Kubernetes
vaultAddress: https://vault.example.com:8200

network:
  name: VM Network # the port group
  subnet: 10.20.0.0/24 # the gateway is 10.20.0.1 unless you give one
  dnsServers: [10.20.0.2]
  domains: [example.com]

# What nodes get unless a stack says otherwise. The first master is 10.20.0.21, the first worker
# 10.20.0.41. A second cluster on this subnet sets other offsets or addresses in its stack file.
node:
  master: {networkOffset: 20, cpus: 2, memory: 4Gi}
  worker: {networkOffset: 40, cpus: 4, memory: 8Gi, disk: 80Gi}

# Masters take a pool each. Workers are dealt out by weight.
pools:
  - {type: cluster, name: Rack A, datastore: vsan-a, weight: 2, zone: a}
  - {type: cluster, name: Rack B, resourcePool: k8s, datastoreCluster: Gold, weight: 2, zone: b}
  - {type: host, name: esx1.example.com, datastore: local1, weight: 1, zone: c}

# For a site with no direct way out:
# binariesUrl: https://mirror.example.com/kubernetes
# registryMirrors: {registry.k8s.io: https://mirror.example.com}
# proxy: {https: "http://proxy.example.com:3128", noProxy: [.example.com]}
# ntpServers: [ntp.example.com]
# ssh: {jumpHost: ops@bastion.example.com}
