name: drover
description: Kubernetes clusters on vSphere
runtime:
  name: nodejs
  options:
    typescript: false
main: dist/program.js
