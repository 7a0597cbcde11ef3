# Calico in place of flannel. See docs/addons.md.
config:
  drover:env: example
  drover:cluster:
    name: calico
    kubernetesVersion: 1.34.3
    masters: 3
    nodes: 6
    endpoint: 10.20.0.10
    podSubnet: 10.244.0.0/16
    podNetwork: none
    addons:
      - name: calico
        chart: tigera-operator
        repo: https://docs.tigera.io/calico/charts
        version: v3.31.3
        namespace: tigera-operator
        podNetwork: true
        values:
          installation:
            calicoNetwork:
              # Left to choose, it may announce a master by the floating endpoint.
              nodeAddressAutodetectionV4: {kubernetes: NodeInternalIP}
              ipPools:
                # The nodes share a subnet, so no tunnel is needed.
                - {cidr: 10.244.0.0/16, encapsulation: None, natOutgoing: Enabled}
