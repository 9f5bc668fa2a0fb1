apiVersion: v1
kind: ConfigMap
metadata:
  name: hello
data:
  host: hello.shop-stg-eu1.example.com
  clientId: e48a07d9-3b6c-4125-a9f0-51c7d2b86e3a
