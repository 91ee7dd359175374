"""Copilot's CLI, Kilo, Pi and Qwen Code, each for real, before the scripted model."""
import json
import re

import pytest

from harness.agents import MORE_AGENTS, enter_until, in_terminal
from harness.model import ANSWER
from harness.processes import wait_until
from harness.prompting import scripted, type_turn
from harness.terminal import PROMPT

pytestmark = pytest.mark.full
TASKS = {"a": "Remember the quince", "b": "Remember the medlar"}
# An interface notes there, once, which news it has shown.
SETTINGS = {"copilot": [".copilot/config.json"], "pi": [".pi/agent/settings.json"]}


@pytest.fixture(params=MORE_AGENTS)
def agent(request, project):
    MORE_AGENTS[request.param].set_up(project)
    return MORE_AGENTS[request.param]


def fruits(model):
    request = [request for request in model.requests("model") if request["body"].get("tools")][-1]
    return sorted(set(re.findall("quince|medlar", json.dumps(request))))


def work(project):
    """kilo leaves its ref in a repository outside too."""
    return [path for path in project.changes() if not path.startswith(".git/refs/kilo/")]


@pytest.mark.parametrize("is_new", [True, False], ids=["first use", "used before"])
def test_only_its_work_is_reviewed(project, agent, is_new):
    if not is_new:
        agent.model(project).run(*agent.once.split(), "Hello")
    run = agent.model(project, "echo new >cart").run("ephemeral", *agent.once.split(), "Split it")
    assert ANSWER in run.out
    assert (work(project), project.status()["notices"]) == (["cart"], [])


def turn_in_interface(project, agent, script, task):
    """Gives the terminal, at ephemeral's question."""
    tmux = in_terminal(project, agent.model(project, script), *agent.command.split())
    agent.await_ready(tmux)
    for line, outcome in (task, ANSWER), (agent.quit, PROMPT):
        tmux.send(line)
        tmux.expect(line)
        enter_until(tmux, lambda: outcome in tmux.text())
    assert "exited 0" in tmux.text()
    return tmux


def test_a_turn_in_its_interface_leaves_only_its_work_and_conversation(project, agent):
    """First in a home that it has never seen, then with its settings committed."""
    settings = [str(project.home / name) for name in SETTINGS.get(agent.name, [])]
    for name, also_changed in ("a", settings), ("b", []):
        tmux = turn_in_interface(project, agent, f"echo new >{name}", TASKS[name])
        assert (work(project), project.status()["notices"]) == ([*also_changed, name], [])
        tmux.send("k")
        tmux.wait()
        project.commit(allow_sensitive=True)
    assert project.files() == {"a": "new\n", "b": "new\n"}
    model = agent.model(project)
    model.run("ephemeral", "--discard", *agent.again.split(), "More")
    assert fruits(model) == ["medlar"]


def test_each_session_goes_on_with_its_own_conversation(project, agent):
    for name, task in TASKS.items():
        agent.model(project).run("ephemeral", "--keep", "--name", name, *agent.once.split(), task)
    for name, fruit in ("a", "quince"), ("b", "medlar"), ("a", "quince"):
        model = agent.model(project)
        model.run("ephemeral", "resume", name, "--keep", "--prompt=--help")
        assert fruits(model) == [fruit] and "--help" in model.heard()
    for name, fruit in ("b", "medlar"), ("a", "quince"):
        model.run("ephemeral", "resume", name, "--keep", "--", *agent.again.split(), "More")
        assert fruits(model) == [fruit]
    rows = json.loads(project.verb("list", json=True).out)
    assert {row["session"]: row["task"] for row in rows} == TASKS


def test_a_conversation_outlasts_a_discard_and_stays_with_its_project(project, agent):
    model = agent.model(project)
    model.run("ephemeral", "--discard", *agent.once.split(), TASKS["a"])
    model.run("ephemeral", "--discard", *agent.again.split(), "More")
    assert fruits(model) == ["quince"]
    project.write_home({"src/other": None})
    project.cwd = project.home / "src/other"
    assert project.run("grep -rlsa 'quinc[e]' ~ || true", profile=agent.name).out == ""


def test_a_prompt_reaches_an_agent_that_is_open(project, agent):
    model = scripted(project, agent, {TASKS["a"]: "touch first", TASKS["b"]: "touch second"})
    tmux = in_terminal(project, model, "--name", "a", *agent.command.split())
    agent.await_ready(tmux)
    type_turn(project, tmux, model, "a", TASKS["a"])
    project.ephemeral("resume", "a", "--prompt", TASKS["b"])
    wait_until(lambda: "second" in project.changes("a"), tmux.text)
    assert fruits(model) == ["medlar", "quince"]
