# yaml-language-server: $schema=node_modules/drover/schema/stack.json
config:
  __PROJECT__:env: main # environments/main.yaml
  __PROJECT__:cluster:
    name: "__STACK__"
    kubernetesVersion: __VERSION__
    masters: 3
    endpoint: 192.0.2.10 # a free address of the node subnet, which floats between the masters
    nodes: 6 # masters and workers
    metrics: true # for kubectl top and autoscalers
    loadBalancer: {addresses: [192.0.2.200-192.0.2.220]} # free addresses of the node subnet, for Services
    # Recommended, once you have an age key and the masters a login to the bucket: see docs/backups.md.
    # backups: {every: 6h, keep: 28, to: "s3://BUCKET/__STACK__", recipients: [age1…]}
