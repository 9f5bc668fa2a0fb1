# What the name of a folder or a branch says. Evidence from the repository comes before all of these.

# Folders whose files are there to be looked at, or are no longer in use, unless something deploys them.
samples:
  [test, tests, testdata, fixtures, snapshot, example, examples, sample, samples, doc, docs, e2e,
   archive, archives, archived, deprecated, disabled, obsolete, old, unused, skeleton, template, templates]

# A branch that starts with one of these and a slash is kept, unlike a working branch.
lasting: [env, envs, environment, environments, stage, cluster, clusters, release, releases, rendered, hydrated]
