"""Copilot's CLI, Kilo, Pi and Qwen Code, each for real, before the scripted model."""
import json
import re

import pytest

from harness.agents import MORE_AGENTS
from harness.model import ANSWER

pytestmark = pytest.mark.full
TASKS = {"a": "Remember the quince", "b": "Remember the medlar"}


@pytest.fixture(params=MORE_AGENTS)
def agent(request, project):
    MORE_AGENTS[request.param].set_up(project)
    del project.env["GEMINI_API_KEY"], project.env["GEMINI_MODEL"]  # or qwen would choose those
    return MORE_AGENTS[request.param]


def fruits(model):
    request = [request for request in model.requests("model") if request["body"].get("tools")][-1]
    return sorted(set(re.findall("quince|medlar", json.dumps(request))))


@pytest.mark.parametrize("is_new", [True, False], ids=["first use", "used before"])
def test_only_its_work_is_reviewed(project, agent, is_new):
    if not is_new:
        agent.model(project).run(*agent.once.split(), "Hello")
    run = agent.model(project, "echo new >cart").run("ephemeral", *agent.once.split(), "Split it")
    assert ANSWER in run.out
    # kilo leaves that ref in a repository outside too.
    changes = [path for path in project.changes() if not path.startswith(".git/refs/kilo/")]
    assert (changes, project.status()["notices"]) == (["cart"], [])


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
