# yaml-language-server: $schema=../../schema/stack.json
#
# A second cluster on the same site, with addresses of its own and two kinds of worker.
config:
  drover:env: example
  drover:cluster:
    name: data
    masters: 3
    endpoint: 10.20.0.110
    endpointName: data.k8s.example.com
    protect: true
    maxUnavailable: 2
    drain: {timeout: 20m}
    master:
      addresses: [10.20.0.111-10.20.0.115]
    groups:
      worker: {count: 6, min: 3, max: 12, networkOffset: 120}
      big:
        count: 2
        addresses: [10.20.0.140-10.20.0.159]
        memory: 64Gi
        extraDisks: [500Gi]
        pools: [Rack A]
        labels: {tier: big}
        taints: ["big=true:NoSchedule"]
    kubelet:
      maxPods: 200
    kubeadm:
      apiServer:
        extraArgs:
          - {name: event-ttl, value: 4h}
    overrides:
      data-big01:
        labels: {example.com/scratch: nvme}
