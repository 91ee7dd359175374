"""A conversation goes on in a session and in its fork, with each real agent."""
import json
import re

import pytest

from harness.agents import ALL_AGENTS, EVERY_AGENT, in_terminal
from harness.prompting import last_request, news, scripted, type_turn, work


@pytest.fixture(params=EVERY_AGENT)
def agent(request, project):
    ALL_AGENTS[request.param].set_up(project)
    project.env["KILO_PERMISSION"] = '{"bash": "allow"}'
    return ALL_AGENTS[request.param]


def fruits(model):
    return set(re.findall("Plant the (quince|medlar|sloe|damson|greengage)", last_request(model)))


def plant(project, agent, session, fruit):
    model = agent.model(project, f"touch {fruit}")
    run = model.run("ephemeral", "resume", session, "--keep", "--prompt", f"Plant the {fruit}")
    assert "not saved" not in run.err
    return model


def test_a_fork_of_an_earlier_checkpoint_has_the_conversation_and_hears_what_it_lacks(
        project, agent):
    agent.model(project, "touch quince").run("ephemeral", "--keep", "--name", "a",
                                             *agent.once.split(), "Plant the quince")
    plant(project, agent, "a", "medlar")
    log = json.loads(project.verb("log", "a", json=True).out)["checkpoints"]
    assert "medlar" in log[-1]["label"]
    project.verb("fork", f"a@{log[-1]['number']}", name="b")

    model = plant(project, agent, "b", "sloe")
    (told,) = news(model)
    assert "medlar" in told and "quince" not in told
    assert fruits(model) == {"quince", "medlar", "sloe"}
    model = plant(project, agent, "a", "damson")
    assert fruits(model) == {"quince", "medlar", "damson"} and news(model) == []
    assert fruits(plant(project, agent, "b", "greengage")) == {
        "quince", "medlar", "sloe", "greengage"}
    assert set(work(project, "a")) == {"quince", "medlar", "damson"}
    assert set(work(project, "b")) == {"quince", "sloe", "greengage"}


def test_a_fork_of_a_running_agent_goes_on_beside_it(project, agent):
    first = scripted(project, agent, {"Plant the quince": "touch quince",
                                      "Plant the medlar": "touch medlar"})
    tmux = in_terminal(project, first, "--keep", "--name", "a", *agent.command.split())
    agent.await_ready(tmux)
    type_turn(project, tmux, first, "a", "Plant the quince")
    assert "no conversation" not in project.verb("fork", "a", name="b").err

    model = plant(project, agent, "b", "sloe")
    assert fruits(model) == {"quince", "sloe"} and news(model) == []
    assert "touch quince" in model.heard()
    type_turn(project, tmux, first, "a", "Plant the medlar")
    assert "not saved" not in agent.leave(tmux)
    assert fruits(plant(project, agent, "a", "damson")) == {"quince", "medlar", "damson"}
    assert set(work(project, "b")) == {"quince", "sloe"}
    rows = json.loads(project.verb("list", json=True).out)
    assert [row["task"].strip() for row in rows] == ["Plant the quince"] * 2
