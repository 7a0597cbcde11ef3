# Calico in place of flannel. See docs/addons.md.
config:
  drover:env: example
  drover:cluster:
    name: calico
    kubernetesVersion: 1.36.8
    masters: 3
    nodes: 6
    endpoint: 10.20.0.10
    podSubnet: 10.244.0.0/16
    podNetwork: none
    addons:
      # From 3.32 the CRDs are a chart of their own. Should Helm find that too large for a release, save what
      # `helm template` gives of it in addons/, and list that file under `manifests`.
      - name: calico-crds
        chart: crd.projectcalico.org.v1
        repo: https://docs.tigera.io/calico/charts
        version: v3.32.2
      - name: calico
        chart: tigera-operator
        repo: https://docs.tigera.io/calico/charts
        version: v3.32.2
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
