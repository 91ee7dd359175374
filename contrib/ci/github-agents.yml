# Gives one task to several agents, and gathers their changes in the artifact "archives".
# Copy to .github/workflows/, fill in EPHEMERAL_REPOSITORY, and store the agents' keys as secrets.
# Linted, and its commands tested, but not run on GitHub Actions. See docs/ci.md.
---
name: agents

"on":
  workflow_dispatch:
    inputs:
      task:
        description: What the agents are to do
        required: true

permissions:
  contents: read

env:
  # A public git URL of ephemeral's sources.
  EPHEMERAL_REPOSITORY: ""

jobs:
  agent:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include:
          - agent: claude
            package: "@anthropic-ai/claude-code"
            arguments: --dangerously-skip-permissions -p
          - agent: codex
            package: "@openai/codex"
            arguments: exec --dangerously-bypass-approvals-and-sandbox
    env:
      AGENT: ${{ matrix.agent }}
      PACKAGE: ${{ matrix.package }}
      ARGUMENTS: ${{ matrix.arguments }}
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
      - name: Install the agent
        run: npm install --global --prefix "$RUNNER_TEMP/tools" "$PACKAGE"

      # An agent's profile passes only its own key in, and admits only its own hosts.
      - name: Run the agent
        env:
          TASK: ${{ inputs.task }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
        run: |
          mkdir -p "$RUNNER_TEMP/archives"
          # shellcheck disable=SC2086 # ARGUMENTS is a list of words
          ephemeral --discard --net allow --timeout 1h \
            --export "$RUNNER_TEMP/archives/$AGENT.tar.zst" \
            -- "$AGENT" $ARGUMENTS -- "$TASK" </dev/null
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: archive-${{ matrix.agent }}
          path: ${{ runner.temp }}/archives

  gather:
    needs: agent
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/upload-artifact/merge@v7
        with:
          name: archives
          pattern: archive-*
          delete-merged: true
