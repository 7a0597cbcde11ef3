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
    # Recommended. For backups the masters also need a login to the bucket: see docs/backups.md.
    # loadBalancer: {addresses: [192.0.2.200-192.0.2.220]}
    # backups: {every: 6h, keep: 28, to: "s3://BUCKET/__STACK__", recipients: [age1…]}
