name: incubate
description: Checks a pull request to an Argo CD repository, and shows what it does to Applications

inputs:
  comment:
    description: Whether to post the diff as a comment, which needs `pull-requests` set to `write`
    default: "true"
  online:
    description: Whether Helm and git may fetch the charts and repositories that are missing
    default: "false"
  sarif:
    description: A file to write the findings to for code scanning, in place of annotations
    default: ""
  token:
    description: Downloads the release, and posts the comment
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install incubate
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        INCUBATE_SOURCE: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/release/incubate-ci" install'

    - name: Show what changes, and check it
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        INCUBATE_COMMENT: ${{ inputs.comment }}
        INCUBATE_ONLINE: ${{ inputs.online }}
        INCUBATE_REQUEST: ${{ github.event.pull_request.number }}
        INCUBATE_SARIF: ${{ inputs.sarif }}
      run: '"$GITHUB_ACTION_PATH/release/incubate-ci" github'
