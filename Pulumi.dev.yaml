# The demo's cluster. It runs in the lab: see docs/lab.md.
config:
  drover:env: lab
  drover:cluster:
    name: dev
    kubernetesVersion: 1.34.3
    masters: 3
    nodes: 6
    endpoint: 10.77.0.10
    # Guests share this machine's kernel, and may not resize its connection table.
    kubeProxy:
      conntrack:
        maxPerCore: 0
encryptionsalt: v1:0By1NQLDm4k=:v1:LPtSNHtD54kEkqd0:zFubfMig1mWGT+4NBLiRZyrGF43t0w==
