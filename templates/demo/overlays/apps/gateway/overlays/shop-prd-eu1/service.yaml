apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  loadBalancerIP: 192.0.2.10
