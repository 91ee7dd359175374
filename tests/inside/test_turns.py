"""A checkpoint before each turn, and a rewind of it, with each real agent and a scripted model."""
import pytest

from harness.agents import ALL_AGENTS, EVERY_AGENT, enter_until, in_terminal
from harness.checkpoints import log
from harness.processes import wait_until
from harness.prompting import (is_waiting, labels, last_request, news, scripted, type_turn,
                               work)

TURNS = {"Plant the quince": "echo quince >tree",
         "Plant the medlar": "echo medlar >bush",
         "Clear the orchard": "rm tree bush seeds",
         "Bring in the harvest": "cat tree bush seeds >basket"}
FIRST, SECOND, THIRD, FOURTH = TURNS
PLANTED = {"tree": "added", "bush": "added"}


@pytest.fixture(params=EVERY_AGENT)
def agent(request, project):
    ALL_AGENTS[request.param].set_up(project)
    project.env["KILO_PERMISSION"] = '{"bash": "allow"}'
    project.write({"seeds": "pips\n"})
    return ALL_AGENTS[request.param]


def test_a_rewind_from_a_second_terminal_takes_a_turn_back_and_the_agent_goes_on(project, agent):
    model = scripted(project, agent, TURNS)
    tmux = in_terminal(project, model, "--keep", "--name", "a", *agent.command.split())
    agent.await_ready(tmux)
    for prompt in FIRST, SECOND, THIRD:
        type_turn(project, tmux, model, "a", prompt)
    assert labels(project, "a") == [FIRST, SECOND, THIRD]
    assert work(project, "a") == {"seeds": "deleted"} and news(model) == []

    project.verb("rewind", "a")
    assert work(project, "a") == PLANTED and is_waiting(project, "a")
    assert [entry["kind"] for entry in log(project, "a")] == ["turn"] * 3 + ["rewind"]
    agent.await_resumed(tmux)
    type_turn(project, tmux, model, "a", FOURTH)
    (told,) = news(model)
    assert THIRD in told and SECOND not in told and FIRST in last_request(model)
    type_turn(project, tmux, model, "a", "Rest a while")
    assert len(news(model)) == 1
    agent.leave(tmux)
    assert labels(project, "a") == [*TURNS, "Rest a while"]
    assert work(project, "a") == PLANTED | {"basket": "added"} and not is_waiting(project, "a")
    assert "ephemeral-turns" not in project.summary("a") + project.diff("a")
    project.commit("a", paths=["basket"])
    assert project.read("basket") == "quince\nmedlar\npips\n"


def test_a_rewind_that_is_refused_leaves_the_agent_alone(project):
    agent = ALL_AGENTS["claude"]
    agent.set_up(project)
    model = scripted(project, agent, {FIRST: TURNS[FIRST] + "; touch manual/html/page"})
    tmux = in_terminal(project, model, "--keep", "--name", "a", *agent.command.split())
    agent.await_ready(tmux)
    type_turn(project, tmux, model, "a", FIRST)

    def start_of_run():
        return project.ephemeral("exec", "a", "--", "cut", "-d", " ", "-f22", "/proc/1/stat").out

    for words in ["--", "tere"], ["--", "manual/html/page"], ["a@7"]:
        before = start_of_run()
        project.ephemeral("rewind", *words, status=125)
        assert start_of_run() == before
    project.verb("rewind")
    agent.await_resumed(tmux)
    assert start_of_run() != before
    before = start_of_run()
    assert "no turn left" in project.verb("rewind", status=125).err
    assert start_of_run() == before
    agent.leave(tmux)


def test_a_kept_session_is_rewound_and_its_conversation_is_not(project, agent):
    def turn(prompt):
        model = agent.model(project, TURNS[prompt])
        model.run("ephemeral", "resume", "a", "--keep", "--prompt", prompt)
        return model

    agent.model(project, TURNS[FIRST]).run("ephemeral", "--keep", "--name", "a",
                                           *agent.once.split(), FIRST)
    turn(SECOND)
    turn(THIRD)
    assert labels(project, "a") == [FIRST, SECOND, THIRD]
    project.verb("rewind", "a")
    assert work(project, "a") == PLANTED
    model = turn(FOURTH)
    (told,) = news(model)
    assert THIRD in told and SECOND not in told
    assert TURNS[THIRD] in last_request(model)
    project.commit("a", paths=["basket"])
    assert project.read("basket") == "quince\nmedlar\npips\n"


def test_a_rewind_in_the_middle_of_a_turn_ends_its_command_too(project, agent):
    model = scripted(project, agent, {FIRST: TURNS[FIRST],
                                      THIRD: "rm tree; while sleep 0.1; do rm tree; done"})
    tmux = in_terminal(project, model, "--keep", "--name", "a", *agent.command.split())
    agent.await_ready(tmux)
    type_turn(project, tmux, model, "a", FIRST)
    tmux.send(THIRD)
    tmux.expect(THIRD)
    enter_until(tmux, lambda: THIRD in model.log.read_text())
    wait_until(lambda: work(project, "a") == {}, tmux.text)
    project.verb("rewind", "a")
    agent.await_resumed(tmux)
    assert work(project, "a") == {"tree": "added"}
    agent.leave(tmux)
    model = agent.model(project)
    model.run("ephemeral", "resume", "a", "--keep", "--prompt", FOURTH)
    (told,) = news(model)
    assert THIRD in told and FIRST in last_request(model)
