description: A chart from a Helm repository, with values from git
questions:
  repository:
    prompt: The Helm repository
