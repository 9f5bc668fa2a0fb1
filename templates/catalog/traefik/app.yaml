description: An ingress controller, behind a load balancer
minIncubateChart: 1
# An Ingress is not healthy until its controller gives it an address, so this
# must not come after any app that has one.
wave: 0
notes:
  - later waves wait for its load balancer; if the cluster has none, change the Service's type in its values.
