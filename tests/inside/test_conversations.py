"""A session goes on with its own conversation, with each real agent and a scripted model."""
import json
import os
import re
import time

import pytest

from harness.agents import AGENTS, EACH_AGENT, in_terminal, write_claudes_settings
from harness.model import ANSWER
from harness.processes import PAUSE, wait_until

TASKS = {"a": "Remember the quince", "b": "Remember the medlar"}


@pytest.fixture(params=EACH_AGENT)
def agent(request, project):
    AGENTS[request.param].set_up(project)
    return AGENTS[request.param]


def only(*names):
    return pytest.mark.parametrize("agent", names, indirect=True)


def begin(project, agent, name):
    agent.model(project).run("ephemeral", "--keep", "--name", name, *agent.once.split(),
                             TASKS[name])


def fruits(model):
    """Those in the latest request that could have called a tool, each time it is named."""
    request = [request for request in model.requests("model") if request["body"].get("tools")][-1]
    return re.findall("quince|medlar", json.dumps(request))


def hears(model, text):
    wait_until(lambda: json.dumps(text)[1:-1] in model.log.read_text(), lambda: f"for {text!r}")


def listed(project):
    return {row["session"]: row for row in json.loads(project.verb("list", json=True).out)}


def test_a_resume_continues_its_own_conversation_with_its_flags_but_not_its_task(project, agent):
    begin(project, agent, "a")
    begin(project, agent, "b")
    project.cwd = project.workspace / ".git"
    for name, fruit in ("a", "quince"), ("b", "medlar"):
        model = agent.model(project, f"touch {name}")
        model.run("ephemeral", "resume", name, "--keep")
        assert fruits(model) == [fruit]
        assert project.changes(name) == {name: "added"}
    assert {name: row["task"] for name, row in listed(project).items()} == TASKS


def test_the_agents_own_flag_continues_it_too_and_a_new_session_takes_the_latest(project, agent):
    begin(project, agent, "a")
    begin(project, agent, "b")
    model = agent.model(project)
    for name, fruit in ("a", "quince"), ("b", "medlar"), ("a", "quince"):
        model.run("ephemeral", "resume", name, "--keep", "--", "sh", "-c", f"{agent.again} More")
        assert fruits(model) == [fruit]
    model.run("ephemeral", "--discard", *agent.again.split(), "More")
    assert fruits(model) == ["quince"]


def test_a_session_that_ends_meanwhile_does_not_take_over_a_running_ones_flag(project, agent):
    agent.model(project).run("ephemeral", "--discard", *agent.once.split(), "An older one")
    model = agent.model(project)
    script = f"{agent.once} '{TASKS['a']}' </dev/null >&2; pause; {agent.again} More </dev/null"
    run = project.background(*model.around("ephemeral", "--keep", "--name", "a", "--profile",
                                           agent.name, "sh", "-ec", PAUSE + script)).await_pause()
    begin(project, agent, "b")
    run.finish()
    assert fruits(model) == ["quince"]
    model.run("ephemeral", "resume", "b", "--keep")
    assert fruits(model) == ["medlar"]


def test_a_prompt_stays_text(project, agent):
    begin(project, agent, "a")
    begin(project, agent, "b")
    model = agent.model(project)
    for text in "--help", "/clear", "!touch ran", "update", "-1.50", "two\n\tlines $(é) \\":
        model.run("ephemeral", "resume", "a", "--keep", f"--prompt={text}")
        assert json.dumps(text)[1:-1] in model.heard() and fruits(model) == ["quince"]
    assert project.changes("a") == {}


def test_after_a_one_off_run_a_resume_on_a_terminal_opens_the_conversation(project, agent):
    begin(project, agent, "a")
    begin(project, agent, "b")
    model = agent.model(project)
    tmux = in_terminal(project, model, "resume", "a")
    tmux.expect("quince")
    tmux.expect(agent.ready)
    for text in ("/clear it", "!touch ran", "-x\nzwei é\\", "behold @.gitignore",
                 "many\n" * 400 + "an end"):
        project.ephemeral("resume", "a", f"--prompt={text}\x1b[201~\r\x03")
        hears(model, text.split("@")[0])
    assert fruits(model) == ["quince"]
    assert "ran" not in project.changes("a")


def test_an_interface_that_has_ended_is_opened_with_the_prompt(project, agent):
    model = agent.model(project)
    tmux = in_terminal(project, model, "--keep", "--name", "a", *agent.command.split())
    tmux.expect(agent.ready)
    project.ephemeral("resume", "a", "--prompt", TASKS["a"])
    tmux.expect(ANSWER)
    wait_until(lambda: listed(project)["a"].get("task", "").strip() == TASKS["a"])
    agent.leave(tmux)
    begin(project, agent, "b")
    tmux = in_terminal(project, model, "resume", "a", "--keep", "--prompt=- and the rest")
    hears(model, "- and the rest")
    assert fruits(model) == ["quince"] and "\\u2042" not in model.heard()
    tmux.wait_for(lambda screen: ANSWER in screen.partition("and the rest")[2])
    agent.leave(tmux)


ASKING = {"claude": ("claude --permission-mode default", "Do you want to proceed?"),
          "codex": ("codex -a on-request", "Would you like to run"),
          "gemini": ("gemini", "Allow once"), "opencode": ("opencode", "Permission required")}


def test_a_prompt_does_not_answer_the_agents_question(project, agent):
    command, question = ASKING[agent.name]
    model = agent.model(project, "touch ran")
    project.env["OPENCODE_PERMISSION"] = '{"bash": "ask"}'
    if agent.name == "codex":
        model.plan["steps"][0][1].update(sandbox_permissions="require_escalated", justification="?")
    tmux = in_terminal(project, model, "--name", "a", *command.split())
    tmux.expect("? for shortcuts" if agent.name == "claude" else agent.ready)
    project.ephemeral("resume", "a", "--prompt", "Work")
    tmux.expect(question)
    refusal = project.ephemeral("resume", "a", "--prompt", "y\n1\nyes", status=125)
    assert "may be asking a question" in refusal.err
    assert question in tmux.text() and "ran" not in project.changes("a")
    tmux.press("Enter")
    tmux.expect(ANSWER)
    assert "ran" in project.changes("a")


@only("claude")
def test_a_prompt_reaches_an_agent_in_a_shell_and_never_the_shell(project, agent):
    model = agent.model(project)
    project.env["PS1"] = "inside$ "
    tmux = in_terminal(project, model, "--name", "a", "--profile", "claude", "--env", "PS1",
                       "bash", "--norc")
    tmux.expect("inside$")
    refusal = project.ephemeral("resume", "a", "--prompt", "touch ran", status=125)
    assert "no known agent" in refusal.err
    tmux.send(f"{agent.command}\n")
    tmux.expect(agent.ready)
    project.ephemeral("resume", "a", "--prompt", TASKS["a"])
    tmux.expect(ANSWER)
    assert fruits(model) == ["quince"] and project.changes("a") == {}


@only("claude")
def test_no_sandbox_can_send_a_prompt_even_if_a_rule_shows_it_the_socket(project, agent):
    model = agent.model(project)
    tmux = in_terminal(project, model, "--name", "a", *agent.command.split())
    tmux.expect(agent.ready)
    shown = project.scratch()
    os.link(project.state / "sessions/a/prompts", shown / "prompts")
    caller = f"""if True:
        import os, socket
        door = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        door.connect("{shown}/prompts")
        own_pass = os.open("/proc/self/ns/pid", os.O_RDONLY)
        socket.send_fds(door, [b"ephemeral prompt 1\\nThe medlar"], [own_pass])
        print(door.recv(999))"""
    assert "another sandbox" in project.run(["python3", "-c", caller], rw=shown).out
    project.ephemeral("resume", "a", "--prompt", TASKS["a"])
    tmux.expect(ANSWER)
    assert fruits(model) == ["quince"]


@only("claude")
def test_claude_asks_once_whether_to_trust_a_folder_and_remembers_its_prompts(project, agent):
    write_claudes_settings(project, {})
    before = (project.home / ".claude.json").read_text()
    model = agent.model(project)
    tmux = in_terminal(project, model, "--discard", *agent.command.split())

    def accept(screen):
        """The dialog takes no key in its first moments."""
        if "Yes, I trust" in screen:
            time.sleep(0.5)
            tmux.press("Enter" if re.search("❯.*Yes, I trust", tmux.text()) else "Down")
        return agent.ready in screen
    tmux.expect("Yes, I trust")
    tmux.wait_for(accept)
    tmux.send(TASKS["a"])
    tmux.expect(TASKS["a"])
    tmux.press("Enter")
    tmux.expect(ANSWER)
    agent.leave(tmux)
    assert (project.home / ".claude.json").read_text() == before

    tmux = in_terminal(project, model, *agent.command.split())
    tmux.expect(agent.ready)
    tmux.press("Up")
    tmux.expect("/exit")
    tmux.press("Up")
    tmux.expect(TASKS["a"])
