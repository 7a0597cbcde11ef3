name: "__PROJECT__"
description: Kubernetes clusters on vSphere
runtime:
  name: nodejs
  options:
    typescript: __TYPESCRIPT__
