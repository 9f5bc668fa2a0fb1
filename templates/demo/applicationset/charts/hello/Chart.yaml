apiVersion: v2
name: hello
description: One ConfigMap, to show a chart that lives in the fleet's own repository
version: 1.0.0
