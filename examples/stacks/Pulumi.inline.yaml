# yaml-language-server: $schema=../../schema/stack.json
#
# Everything in one file: three masters on one compute cluster, which also take the workloads.
config:
  drover:env:
    datacenter: Zürich
    domain: edge.example.com
    template: ubuntu-2404
    vaultAddress: https://vault.example.com:8200
    network: {name: VM Network, subnet: 192.168.10.0/24, dnsServers: 192.168.10.2}
    pools:
      - {type: cluster, name: Edge, datastore: vsan}
  drover:cluster:
    name: edge
    masters: 3
    endpoint: 192.168.10.10
    master: {networkOffset: 10, cpus: 4, memory: 16Gi}
