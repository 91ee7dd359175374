# Copy to .github/workflows/, fill in EPHEMERAL_REPOSITORY, and put in your commands.
# Linted, and its commands tested, but not run on GitHub Actions. See docs/ci.md.
---
name: checks

"on": [push, pull_request]

permissions:
  contents: read

env:
  # A public git URL of ephemeral's sources. A fork's pull request would not get it from vars.
  EPHEMERAL_REPOSITORY: ""

jobs:
  checks:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Allow user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install ephemeral
        run: |
          git clone -q --depth 1 "${EPHEMERAL_REPOSITORY:?fill it in}" "$RUNNER_TEMP/source"
          "$RUNNER_TEMP/source/contrib/ci/install" "$RUNNER_TEMP/tools"
          echo "$RUNNER_TEMP/tools/bin" >>"$GITHUB_PATH"
          "$RUNNER_TEMP/tools/bin/ephemeral" doctor --quiet

      - name: Test, and leave nothing behind
        run: ephemeral --discard --timeout 30m -- make test

      - name: Check that generated files are up to date
        run: >-
          ephemeral --discard --fail-on-change
          --export "$RUNNER_TEMP/generated.tar.zst" -- make generate
      - name: Offer the fix
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: generated
          path: ${{ runner.temp }}/generated.tar.zst
          if-no-files-found: ignore
