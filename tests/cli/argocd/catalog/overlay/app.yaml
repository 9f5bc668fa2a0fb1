description: A Kustomize overlay with a field that someone else owns
