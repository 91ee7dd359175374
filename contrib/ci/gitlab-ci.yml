# Copy to .gitlab-ci.yml, fill in EPHEMERAL_REPOSITORY, and put in your commands.
# The runner must allow user namespaces. The agents run in a pipeline that is given a task.
# Linted, and its commands tested, but not run on GitLab. See docs/ci.md.
---
# An input, since new projects let nobody start a pipeline with variables.
spec:
  inputs:
    task:
      description: What the agents are to do. Without it, they do not run
      type: string
      default: ""
---
variables:
  # A public git URL of ephemeral's sources.
  EPHEMERAL_REPOSITORY: ""
  TASK:
    value: $[[ inputs.task ]]
    expand: false

.ephemeral:
  image: node:22-bookworm
  variables:
    # The builds directory is a volume. The container's own filesystem cannot hold a session.
    EPHEMERAL_STATE_DIR: $CI_BUILDS_DIR/ephemeral-$CI_JOB_ID
  before_script:
    - tools=$(mktemp -d)
    - export PATH="$tools/bin:$PATH"
    - |
      git clone -q --depth 1 "${EPHEMERAL_REPOSITORY:?fill it in}" "$tools/source"
      "$tools/source/contrib/ci/install" "$tools"
    - ephemeral doctor --quiet
    # The runner's address for it holds the job's token.
    - git remote set-url origin "$CI_PROJECT_URL"

test:
  extends: .ephemeral
  script:
    - ephemeral --discard --timeout 30m -- make test

generated:
  extends: .ephemeral
  script:
    - ephemeral --discard --fail-on-change --export generated.tar.zst -- make generate
  artifacts:
    when: on_failure
    paths: [generated.tar.zst]

# An agent's profile passes only its own key in, and admits only its own hosts.
agent:
  extends: .ephemeral
  rules:
    - if: $TASK
  # The default of one hour would end the job before the archive is written.
  timeout: 90m
  parallel:
    matrix:
      - AGENT: claude
        PACKAGE: "@anthropic-ai/claude-code"
        ARGUMENTS: --dangerously-skip-permissions -p
      - AGENT: codex
        PACKAGE: "@openai/codex"
        ARGUMENTS: exec --dangerously-bypass-approvals-and-sandbox
  script:
    - npm install --global --prefix "$tools" "$PACKAGE"
    - |
      mkdir -p archives
      # shellcheck disable=SC2086 # ARGUMENTS is a list of words
      ephemeral --discard --net allow --timeout 1h --export "archives/$AGENT.tar.zst" \
        -- "$AGENT" $ARGUMENTS -- "$TASK" </dev/null
  artifacts:
    when: always
    paths: [archives]

gather:
  image: debian:12-slim
  needs: [agent]
  rules:
    - if: $TASK
      when: always
  variables:
    GIT_STRATEGY: empty
  script:
    - sha256sum archives/*.tar.zst
  artifacts:
    name: archives
    paths: [archives]
