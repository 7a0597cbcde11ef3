# yaml-language-server: $schema=../../schema/stack.json
#
# Three masters and six workers on the site of environments/example.yaml.
config:
  drover:env: example
  drover:cluster:
    name: prod
    kubernetesVersion: 1.36.8
    masters: 3
    endpoint: 10.20.0.10
    nodes: 9
