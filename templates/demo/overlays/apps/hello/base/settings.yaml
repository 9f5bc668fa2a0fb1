apiVersion: v1
kind: ConfigMap
metadata:
  name: hello
data:
  greeting: Hello
