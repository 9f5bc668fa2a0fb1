configMapGenerator:
  - name: overlay
    literals: [owner=git]
    options: {disableNameSuffixHash: true}
