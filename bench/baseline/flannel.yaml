# The pod network that drover makes, as a manifest.
apiVersion: v1
kind: ServiceAccount
metadata: {name: flannel, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: flannel}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: flannel, namespace: kube-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: flannel, namespace: kube-system}
data:
  net-conf.json: '{"Network": "10.244.0.0/16", "Backend": {"Type": "host-gw"}}'
  cni.json: |
    {"name": "pods", "cniVersion": "0.3.1", "plugins": [
      {"type": "flannel", "delegate": {"hairpinMode": true, "isDefaultGateway": true}},
      {"type": "portmap", "capabilities": {"portMappings": true}}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: flannel, namespace: kube-system}
spec:
  selector: {matchLabels: {app: flannel}}
  template:
    metadata: {labels: {app: flannel}}
    spec:
      serviceAccountName: flannel
      hostNetwork: true
      tolerations: [{operator: Exists}]
      initContainers:
        - name: plugin
          image: ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel1
          command: [cp, -f, /flannel, /opt/cni/bin]
          volumeMounts: [{name: plugins, mountPath: /opt/cni/bin}]
        - name: network
          image: ghcr.io/flannel-io/flannel:v0.28.4
          command: [cp, -f, /etc/kube-flannel/cni.json, /etc/cni/net.d/10-flannel.conflist]
          volumeMounts: [{name: networks, mountPath: /etc/cni/net.d}, {name: config, mountPath: /etc/kube-flannel}]
      containers:
        - name: flanneld
          image: ghcr.io/flannel-io/flannel:v0.28.4
          command: [/opt/bin/flanneld, --kube-subnet-mgr, --ip-masq, --iface=$(NODE_IP)]
          env:
            - {name: KUBERNETES_SERVICE_HOST, value: 10.77.0.10}
            - {name: KUBERNETES_SERVICE_PORT, value: "6443"}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: NODE_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
          securityContext: {capabilities: {add: [NET_ADMIN, NET_RAW]}}
          volumeMounts: [{name: run, mountPath: /run/flannel}, {name: config, mountPath: /etc/kube-flannel}]
      volumes:
        - {name: plugins, hostPath: {path: /opt/cni/bin}}
        - {name: networks, hostPath: {path: /etc/cni/net.d}}
        - {name: run, hostPath: {path: /run/flannel}}
        - {name: config, configMap: {name: flannel}}
