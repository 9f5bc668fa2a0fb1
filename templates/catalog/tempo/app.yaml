description: Stores and searches traces
minIncubateChart: 1
needs: [namespaces]
notes:
  - it claims a volume, so the cluster needs a default StorageClass.
