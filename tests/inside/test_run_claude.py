"""The real Claude Code, against a scripted model, in a network that has only loopback."""
import json
import re

import pytest

from harness import model_server
from harness.model import ANSWER, Model
from harness.processes import wait_until
from harness.repository import assert_sound, user_state
from harness.terminal import PROMPT, Tmux

KEY = "sk-ant-made-up-00000000000000000000"
UNATTENDED = "--dangerously-skip-permissions"
BEFORE = {"cart.ts": "const total = 1;\n", "legacy.ts": "forgotten\n"}
AFTER = {"cart.ts": "const total = 2;\n", "reducer.ts": "export {};\n"}
CHANGES = {"cart.ts": "modified", "legacy.ts": "deleted", "reducer.ts": "added"}


@pytest.fixture
def model(project):
    cart = str(project.workspace / "cart.ts")
    project.git_init(BEFORE)
    project.env.update(ANTHROPIC_BASE_URL=model_server.URL, ANTHROPIC_API_KEY=KEY)
    return Model(project, "claude", [
        ["Read", {"file_path": cart}],
        ["Edit", {"file_path": cart, "old_string": "1", "new_string": "2"}],
        ["Write", {"file_path": f"{project.workspace}/reducer.ts", "content": "export {};\n"}],
        ["Bash", {"command": "git status --short && rm legacy.ts"}]])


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
        assert "quince" in model.heard() and "Which word?" in model.heard()


def test_a_token_that_it_refreshed_inside_works_outside_after_a_discard(project, model):
    model.impersonate("platform.claude.com", "api.anthropic.com")
    model.plan["steps"] = []
    del project.env["ANTHROPIC_API_KEY"]
    project.write_home({".claude/.credentials.json": json.dumps({"claudeAiOauth": {
        "accessToken": "made-up-first-access", "refreshToken": "made-up-first-refresh",
        "expiresAt": 1_000_000_000_000, "scopes": ["user:inference", "user:profile"]}})})

    model.run("ephemeral", "--discard", "claude", "-p", "Hello")
    (refresh,) = model.requests("refresh")
    assert refresh["body"]["refresh_token"] == "made-up-first-refresh"

    model.run("claude", "-p", "Hello again")
    assert model.requests("refresh") == []
    assert model.requests("model")[-1]["authorization"] == f"Bearer {model_server.SECOND_ACCESS}"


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


@pytest.mark.full
def test_its_memory_needs_no_yes_and_a_worktrees_conversation_is_saved(project, model):
    folder = project.home / ".claude/projects" / re.sub(r"\W|_", "-", str(project.workspace))
    model.plan["steps"] = [["Write", {"file_path": f"{folder}/memory/MEMORY.md", "content": "x"}]]
    model.run("ephemeral", "--commit", "claude", "-p", "Take a note", UNATTENDED)
    assert (folder / "memory/MEMORY.md").read_text() == "x"
    model.plan["steps"] = []
    for words in ["-p", "Remember the word quince"], ["--continue", "-p", "Which word?"]:
        model.run("ephemeral", "--discard", "claude", "--worktree", "side", *words)
    assert "quince" in model.heard()
    assert list(folder.parent.glob("*-claude-worktrees-side/*.jsonl"))


def test_five_of_them_start_from_one_commit_and_end_as_five_branches(project, model):
    """Each waits for the user, who switches branch and collects garbage, before it goes on."""
    base = project.git_commit("Test", {
        ".gitignore": "node_modules\n", "node_modules/total/index.js": "module.exports = 1;\n",
        "test.js": "require('assert').equal(require('total'), 1);\n"})
    gate, runs = project.scratch(), {}
    for name in "abcde":
        work = (f"touch {gate}/{name}; until [ -e {gate}/go ]; do sleep 0.1; done; node test.js &&"
                f"echo {name} >{name} && git add -A && git commit -qm {name} && echo >>cart.ts")
        agent = Model(project, "claude", [["Bash", {"command": work}]])
        runs[name] = project.background(*agent.around(
            "ephemeral", "--from", "main", "--name", name, "--rw", gate,
            "claude", "-p", "Work", UNATTENDED))
    wait_until(lambda: len(list(gate.iterdir())) == len(runs))
    project.host("git stash -qu; git switch -q translation; git gc -q --prune=now")
    (gate / "go").touch()
    for name, run in runs.items():
        run.finish()
        before = user_state(project)
        project.commit(name, branch=name)
        assert user_state(project) == before
        assert project.git("rev-parse", f"{name}~2") == base
        assert project.git("diff", "--name-only", base, name).split() == sorted([name, "cart.ts"])
    assert_sound(project)
