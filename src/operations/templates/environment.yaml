# yaml-language-server: $schema=../node_modules/drover/schema/environment.json
# One site. Put your own names and addresses in place of these, then run `drover doctor`.
name: main
datacenter: Main DC
domain: k8s.example.com
template: ubuntu-2404 # a VM template with cloud-init and open-vm-tools
vaultAddress: https://vault.example.com:8200
network:
  name: VM Network # the port group
  subnet: 192.0.2.0/24
  dnsServers: [192.0.2.2]
node: # a node's address is subnet + networkOffset + its index
  master: { networkOffset: 20, cpus: 2, memory: 4Gi }
  worker: { networkOffset: 40, cpus: 4, memory: 8Gi }
pools: # with three, the cluster survives the loss of any one
  - { type: cluster, name: Rack A, datastore: datastore-a }
  - { type: cluster, name: Rack B, datastore: datastore-b }
  - { type: cluster, name: Rack C, datastore: datastore-c }
