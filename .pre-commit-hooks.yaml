- id: incubate-check
  name: incubate check
  description: Finds what Argo CD would reject, or silently get wrong
  entry: incubate check --staged
  language: rust
  # The rules compare clusters with each other, and a deleted file counts too.
  pass_filenames: false
  always_run: true
