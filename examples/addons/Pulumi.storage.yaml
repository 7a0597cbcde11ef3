# vSphere volumes and the team's logins. See docs/addons.md.
config:
  drover:env: example
  drover:cluster:
    name: storage
    kubernetesVersion: 1.36.8
    masters: 3
    nodes: 6
    endpoint: 10.20.0.10
    cloudProvider:
      server: vcenter.example.com
      user: k8s-storage@vsphere.local
      # pulumi config set --path --secret cluster.cloudProvider.password
      password: {secure: v1:replace-this}
      storagePolicy: vSAN Default Storage Policy
    oidc:
      issuerUrl: https://login.example.com
      clientId: kubernetes
      usernameClaim: email
      groupsClaim: groups
      groupsPrefix: "team:"
