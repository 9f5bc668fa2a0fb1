name: incubate
description: Checks a pull request to an Argo CD repository, and shows what it does to Applications

inputs:
  comment:
    description: Whether to post the diff as a comment, which needs `pull-requests` set to `write`
    default: "true"
  token:
    description: Downloads the release, and posts the comment
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install the release that this action is of
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        SOURCE: ${{ github.action_repository }}
        TAG: ${{ github.action_ref }}
      run: |
        mkdir -p "$RUNNER_TEMP/incubate" && cd "$RUNNER_TEMP/incubate"
        archive=incubate-$(uname -m)-unknown-linux-gnu.tar.gz
        gh release download "$TAG" --repo "$SOURCE" --pattern "$archive*" --clobber
        sha256sum --check "$archive.sha256"
        tar -xzf "$archive" --strip-components 1
        echo "$PWD" >>"$GITHUB_PATH"

    - name: Show what changes
      shell: bash
      run: incubate diff --since "origin/$GITHUB_BASE_REF" --format markdown | tee "$RUNNER_TEMP/incubate-diff.md" >>"$GITHUB_STEP_SUMMARY"

    # The token of a fork's pull request may not write.
    - name: Post it
      if: inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
      run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/incubate-diff.md" --edit-last --create-if-none

    - name: Check
      shell: bash
      run: incubate check --since "origin/$GITHUB_BASE_REF" --render --format github
