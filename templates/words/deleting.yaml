# Settings that can make Argo CD delete something. `check --fix` suggests them, and never switches one on.

# A key, with the values for which it does. Case does not matter.
values:
  prune: ["true"]
  allowEmpty: ["true"]
  protect: ["false"]
  recurse: ["false"]
  syncOptions: [Replace=true, Force=true, Prune=true, Prune=confirm, Delete=true, Delete=confirm]

# A key that may do so with any value. `automated` starts the syncs that prune or replace.
keys: [finalizers, automated, enabled, include, exclude, argocd.argoproj.io/sync-options, argocd.argoproj.io/hook-delete-policy]
