apiVersion: v1
kind: ConfigMap
metadata:
  name: hello
data:
  host: hello.shop-prd-eu1.example.com
  clientId: 7c1e4b52-90ad-4f63-8b17-d25a6e03c9f4
