# The site that `drover lab up` makes on this machine: see docs/lab.md.
name: lab
datacenter: Lab DC
domain: lab.test
template: kube
vaultAddress: https://10.77.0.1:8200
binariesUrl: http://10.77.0.1:8080
registryMirrors: {_default: "http://10.77.0.1:8080"}
network:
  name: VM Network
  subnet: 10.77.0.0/24
  dnsServers: [10.77.0.1]
  domains: [lab.test]
node:
  master: {networkOffset: 20, cpus: 2, memory: 4096}
  worker: {networkOffset: 40, cpus: 2, memory: 4096}
pools:
  - {type: cluster, name: Rack A, datastore: vsan, weight: 2}
  - {type: host, name: esx1.lab.test, datastore: local1, weight: 1}
