"""The real Claude Code, against a scripted model, in a network that has only loopback."""
import json
import re
import sys

import pytest

from harness import model_server
from harness.places import TOOLS, in_namespace
from harness.terminal import PROMPT, Tmux

KEY = "sk-ant-made-up-00000000000000000000"
ANSWER = "The cart is split."
UNATTENDED = "--dangerously-skip-permissions"
BEFORE = {"cart.ts": "const total = 1;\n", "legacy.ts": "forgotten\n"}
AFTER = {"cart.ts": "const total = 2;\n", "reducer.ts": "export {};\n"}
CHANGES = {"cart.ts": "modified", "legacy.ts": "deleted", "reducer.ts": "added"}
OFFLINE = in_namespace("--net", "ip link set lo up")


class Model:
    def __init__(self, project):
        self.project = project
        self.log = project.root / "requests"
        cart = str(project.workspace / "cart.ts")
        self.plan = {"log": str(self.log), "answer": ANSWER, "steps": [
            ["Read", {"file_path": cart}],
            ["Edit", {"file_path": cart, "old_string": "1", "new_string": "2"}],
            ["Write", {"file_path": f"{project.workspace}/reducer.ts", "content": "export {};\n"}],
            ["Bash", {"command": "git status --short && rm legacy.ts"}],
        ]}

    def around(self, *command):
        """The argv that runs a command with the model in reach."""
        self.log.write_text("")
        (self.project.root / "plan").write_text(json.dumps(self.plan))
        return [*OFFLINE, sys.executable, model_server.__file__, self.project.root / "plan",
                *command]

    def run(self, *command):
        return self.project.host(self.around(*command))

    def requests(self, path):
        logged = map(json.loads, self.log.read_text().splitlines())
        return [request for request in logged if request["path"] == path]


@pytest.fixture
def model(project):
    if not (TOOLS / "claude/bin/claude").exists():
        pytest.skip("needs Claude Code, which tests/run installs")
    project.git_init(BEFORE)
    project.env.update(PATH=f"{TOOLS}/claude/bin:{project.env['PATH']}", SHELL="/bin/bash",
                       ANTHROPIC_BASE_URL=model_server.URL, ANTHROPIC_API_KEY=KEY)
    return Model(project)


def test_its_edits_are_reviewed_and_then_committed(project, model):
    result = model.run("ephemeral", "claude", "-p", "Split the cart", UNATTENDED)
    assert result.out == ANSWER + "\n"
    assert project.files() == BEFORE
    assert project.changes() == CHANGES
    assert "+const total = 2;" in project.diff()
    project.commit()
    assert project.files() == AFTER


def test_a_discard_drops_the_edits_and_the_conversation_continues(project, model):
    model.run("ephemeral", "--discard", "claude", "-p", "Remember the word quince", UNATTENDED)
    assert (project.files(), project.sessions(all=True)) == (BEFORE, {})
    model.plan["steps"] = []
    for wrapper, question in (["ephemeral"], "Which word?"), ([], "And again?"):
        model.run(*wrapper, "claude", "--continue", "-p", question)
        conversation = json.dumps(model.requests("/v1/messages"))
        assert "quince" in conversation and "Which word?" in conversation


def test_a_token_that_it_refreshed_inside_works_outside_after_a_discard(project, model):
    certificate = project.scratch() / "proxy.pem"
    project.host(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test",
                  "-addext", "subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com",
                  "-keyout", certificate, "-out", certificate])
    model.plan.update(steps=[], certificate=str(certificate))
    del project.env["ANTHROPIC_API_KEY"]
    project.env.update(HTTPS_PROXY=model_server.URL, NO_PROXY="127.0.0.1",
                       NODE_EXTRA_CA_CERTS=str(certificate))
    project.write_home({".claude/.credentials.json": json.dumps({"claudeAiOauth": {
        "accessToken": "made-up-first-access", "refreshToken": "made-up-first-refresh",
        "expiresAt": 1_000_000_000_000, "scopes": ["user:inference", "user:profile"]}})})

    model.run("ephemeral", "--discard", "claude", "-p", "Hello")
    (refresh,) = model.requests("/v1/oauth/token")
    assert refresh["body"]["refresh_token"] == "made-up-first-refresh"

    model.run("claude", "-p", "Hello again")
    assert model.requests("/v1/oauth/token") == []
    assert model.requests("/v1/messages")[-1]["authorization"] == "Bearer made-up-second-access"


def test_its_full_screen_interface_leads_to_the_prompt(project, model):
    project.write_home({
        ".claude/settings.json": json.dumps({"skipDangerousModePermissionPrompt": True}),
        ".claude.json": json.dumps({
            "hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(project.workspace): {"hasTrustDialogAccepted": True}}})})
    tmux = project.owning(Tmux(model.around("ephemeral", "claude", UNATTENDED), project.env,
                               project.cwd, project.root / "tmux", rows=40))
    tmux.expect("bypass permissions on")
    for line, outcome in ("Split the cart", ANSWER), ("/exit", PROMPT):
        tmux.send(line)
        tmux.expect(line)
        tmux.press("Enter")
        screen = tmux.expect(outcome)
    print(screen)
    assert re.search(r"(?s)claude exited 0.*M +cart\.ts.*D +legacy\.ts.*A +reducer\.ts", screen)
    assert (project.files(), project.changes()) == (BEFORE, CHANGES)
    tmux.send("c")
    tmux.wait()
    assert project.files() == AFTER
