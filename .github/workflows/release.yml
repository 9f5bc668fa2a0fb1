name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  archive:
    strategy:
      matrix:
        # A Linux binary needs a glibc no older than the one that it was built with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup update stable --no-self-update
      - name: Link the C runtime statically
        if: runner.os == 'Windows'
        run: echo "RUSTFLAGS=-C target-feature=+crt-static" >>"$GITHUB_ENV"
      - run: release/archive dist
      - name: Try the archive
        run: |
          mkdir unpacked
          tar -xzf dist/*.tar.gz -C unpacked --strip-components 1
          test "v$(unpacked/incubate --version | cut -d ' ' -f 2)" = "$GITHUB_REF_NAME"
          branch=$(unpacked/incubate demo "$RUNNER_TEMP/fleet" </dev/null)
          unpacked/incubate -C "$RUNNER_TEMP/fleet" check --ref "$branch"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/

  publish:
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
