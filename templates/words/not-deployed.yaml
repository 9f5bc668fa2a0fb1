# Files that Argo CD plainly does not deploy. `diff` calls any other changed file unexplained, unless an Application reads it.
# So do files and folders whose name starts with a dot, such as .github/, and text for people, such as README.md.

# By the ending of the name.
endings:
  # Terraform and its like.
  [.tf, .tfvars, .tf.json, .tfvars.json, .hcl, .bicep,
  # Programs.
   .sh, .bash, .ps1, .py, .go, .rb, .js, .ts, .mk, .toml, .ini, .cfg, .lock,
  # Pictures.
   .jpg, .jpeg, .gif, .ico, .drawio, .excalidraw]

# By the whole name, without any ending.
names:
  [README, LICENSE, NOTICE, CODEOWNERS, OWNERS, OWNERS_ALIASES, Makefile, Taskfile, justfile, Justfile,
   Dockerfile, Containerfile, Jenkinsfile, azure-pipelines, bitbucket-pipelines, renovate, mkdocs, catalog-info]

# By a folder at the top of the repository.
folders: [doc, docs]
