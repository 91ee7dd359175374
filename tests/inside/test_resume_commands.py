"""Which command a resume runs, and what lasts of claude's. Scripts stand in for the agents."""
import json
import re

import pytest

ID = "0123abcd-0000-4000-8000-000000000000"
# It prints its arguments, and leaves a transcript where claude and codex would.
STAND_IN = f"""#!/bin/sh
printf '%s\\n' "$@"
claude=~/.claude/projects/$(printf %s "$PWD" | tr -c a-zA-Z0-9 -) codex=~/.codex/sessions/2026
mkdir -p "$claude" "$codex"
echo '{{"type":"user","message":{{"content":"Task"}}}}' >>"$claude/{ID}.jsonl"
printf '%s\\n' '{{"payload":{{"id":"{ID}","cwd":"'"$PWD"'"}}}}' \\
    '{{"payload":{{"type":"user_message","message":"Task"}}}}' >>"$codex/rollout-{ID}.jsonl"
"""


@pytest.fixture(autouse=True)
def stand_ins(project):
    for name in "claude", "codex":
        project.write_home({f"bin/{name}": STAND_IN})
        (project.home / "bin" / name).chmod(0o755)
    project.env["PATH"] = f"{project.home}/bin:{project.env['PATH']}"


def resumed(project, *words):
    return project.ephemeral("resume", "--keep", *words).out.splitlines()


@pytest.mark.parametrize("first, flags", [
    ("claude Task --model big --verbose", "--print --model big --verbose --resume"),
    ("claude -p --dangerously-skip-permissions Task",
     "--print --dangerously-skip-permissions --resume"),
    ("claude -cp Task --max-turns=3", "--print --max-turns=3 --resume"),
    (f"claude --session-id {ID} --add-dir a b -- Task", "--print --add-dir a b --resume"),
    ("claude -r other --next-release 7 Task", "--print --next-release 7 --resume"),
    ("codex -c a=b exec -C . --json -mbig Task", "exec -c a=b --json -mbig resume"),
    ("codex resume other Task --search --yolo", "exec --yolo resume"),
])
def test_the_flags_stay_and_the_task_goes(project, first, flags):
    project.run(first.split(), keep=True)
    assert resumed(project, "--prompt=- go on") == [*flags.split(), ID, "--", "- go on"]
    assert resumed(project)[-1] == "Continue where you left off."


def test_on_a_terminal_a_one_off_run_opens_unless_there_is_a_prompt(project):
    project.run("claude -p Task --output-format json --model big".split(), keep=True)
    assert project.terminal("resume", "--keep", "--quiet").wait().split() == [
        "--model", "big", "--resume", ID]
    assert "--print" in project.terminal("resume", "--keep", "--prompt=More").wait()


def test_a_given_command_and_any_other_program_run_as_they_are(project):
    project.run(["claude", "Task"], keep=True, name="agent")
    project.run(["echo", "Task"], keep=True, name="other")
    assert resumed(project, "agent", "--", "claude", "Anew") == ["Anew"]
    assert resumed(project, "other") == ["Task"]


def test_without_its_transcript_the_command_is_repeated_and_that_is_said(project):
    project.run(["claude", "Task"], keep=True)
    project.host("rm ~/.claude/projects/*/*.jsonl")
    result = project.ephemeral("resume", "--keep")
    assert result.out == "Task\n" and "is gone" in result.err


@pytest.mark.parametrize("command, prompt, complaint", [
    ("true", "More", "the command is true"), ("claude", " \x1b\n", "is empty"),
    ("claude", "x" * 100_001, "too long")], ids=["no agent", "empty", "long"])
def test_a_prompt_that_cannot_be_sent_is_refused(project, command, prompt, complaint):
    project.run([command], keep=True, name="s")
    assert complaint in project.ephemeral("resume", f"--prompt={prompt}", status=125).err
    assert project.sessions() == {"s": "kept"}


def test_a_running_command_without_a_terminal_takes_no_prompt(project):
    with project.running("pause", profile="claude"):
        refusal = project.ephemeral("resume", "--prompt=More", status=125)
    assert "not reading from a terminal" in refusal.err


def write_inside(path, text):
    return ["sh", "-c", f'mkdir -p ~/.claude; printf %s "$0" >>{path}; touch x', text]


def trust_inside(project, **options):
    entry = {"hasTrustDialogAccepted": True, "allowedTools": ["Bash"]}
    text = json.dumps({"allowedTools": entry["allowedTools"], "projects": {
        str(project.workspace): entry, "/": entry, f"{project.workspace}/../other": entry}})
    project.run(["sh", "-c", 'printf %s "$0" >~/.claude.json; touch x', text], profile="claude",
                **options)


HOSTS = '{"cut": "\\ud83d", "n": 1.50, "projects": {"/other": {"a": 1}}}'


@pytest.mark.parametrize("ending", ["discard", "commit"])
def test_claudes_trust_lasts_for_later_sessions_and_not_for_the_host(project, ending):
    project.write_home({".claude.json": HOSTS})
    trust_inside(project, **{ending: True})
    assert (project.home / ".claude.json").read_text() == HOSTS
    shown = json.loads(project.run("cat ~/.claude.json", profile="claude").out)
    assert shown["projects"] == {str(project.workspace): {"hasTrustDialogAccepted": True}}
    assert "allowedTools" not in shown


def test_the_host_gets_that_trust_alone_with_a_yes_and_an_undo_takes_it_back(project):
    def on_host():
        return json.loads((project.home / ".claude.json").read_text())

    project.write_home({".claude.json": HOSTS})
    trust_inside(project)
    assert re.search("claude now trusts.*--allow-sensitive", project.summary())
    project.commit(allow_sensitive=True)
    expected = json.loads(HOSTS)
    expected["projects"][str(project.workspace)] = {"hasTrustDialogAccepted": True}
    assert on_host() == expected and "1.50" in (project.home / ".claude.json").read_text()
    project.undo()
    assert on_host()["projects"][str(project.workspace)] == {"hasTrustDialogAccepted": False}


def test_claudes_prompt_history_is_shown_and_saved_for_this_workspace_alone(project):
    def line(text, folder, time):
        return json.dumps({"display": text, "project": str(folder), "timestamp": time}) + "\n"

    later, neighbour = 4 * 10 ** 12, f"{project.workspace}-2"
    own, other = line("own", project.workspace, 1), line("other", neighbour, 2)
    new = line("new", project.workspace / "sub", later)
    project.write_home({".claude/history.jsonl": own + other})
    assert project.run("cat ~/.claude/history.jsonl", profile="claude").out == own
    project.run(write_inside("~/.claude/history.jsonl", line("x", neighbour, later) + "{\n" + new),
                profile="claude", discard=True)
    assert (project.home / ".claude/history.jsonl").read_text() == own + other + new
