"""The whole loop in real terminals, with two of each real agent at once in one project."""
import json

import pytest

from harness import reviewing
from harness.agents import AGENTS, EACH_AGENT, enter_until, in_terminal
from harness.model import ANSWER
from harness.processes import wait_until


class Side:
    """One session. Its model has the agent add a line to the session's file at each prompt."""

    def __init__(self, project, agent, name):
        self.project, self.name = project, name
        self.model = agent.model(project, *(f"echo {line} >>{name}"
                                            for line in ("first", "second", "third")))
        self.model.plan["cues"] = [f"{name}-one", f"{name}-two", f"{name}-note"]
        self.tmux = in_terminal(project, self.model, "--name", name, *agent.command.split())

    def await_turn(self, cue, line):
        wait_until(lambda: f"+{line}\n" in self.project.diff(self.name, paths=[self.name],
                                                             status=None))
        self.tmux.wait_for(lambda screen: ANSWER in screen.partition(cue)[2], "its answer")

    def turn(self, cue, line):
        self.tmux.send(cue)
        self.tmux.expect(cue)
        enter_until(self.tmux, lambda: cue in self.model.log.read_text())
        self.await_turn(cue, line)


@pytest.mark.parametrize("name", EACH_AGENT)
def test_turns_commits_and_a_note_while_two_agents_are_open(project, name):
    agent = AGENTS[name]
    project.git_init({"cart": "start\n", "till": "start\n"})
    agent.set_up(project)
    sides = [Side(project, agent, name) for name in ("cart", "till")]
    for side in sides:
        side.tmux.expect(agent.ready)
        side.turn(f"{side.name}-one", "first")
    for side in sides:
        project.terminal("commit", side.name, "--", side.name).wait()
    assert project.files() == {"cart": "start\nfirst\n", "till": "start\nfirst\n"}

    for side in sides:
        side.turn(f"{side.name}-two", "second")
        assert "+first" not in project.diff(side.name)
    for side, other in sides, sides[::-1]:
        review = reviewing.open_review(project, side.name)
        reviewing.go_to_line(review, "second")
        reviewing.write_note(review, f"{side.name}-note")
        review.send("S")
        review.expect("Sent 1 note")
        reviewing.leave(review)
        side.await_turn(f"{side.name}-note", "third")
        heard = side.model.heard()
        assert f"{side.name}:3" in heard and f"{other.name}-" not in heard
        assert any(f"{side.name}-one" in text and f"{side.name}-note" in text
                   for text in map(json.dumps, side.model.requests("model")))

    for side in sides:
        project.terminal("commit", side.name, "--skip-sensitive").wait()
        assert side.tmux.is_alive()
    assert project.files() == dict.fromkeys(["cart", "till"], "start\nfirst\nsecond\nthird\n")


@pytest.mark.parametrize("name", EACH_AGENT[:1])
def test_a_note_on_a_kept_session_resumes_it_and_leads_back_to_the_review(project, name):
    agent = AGENTS[name]
    agent.set_up(project)
    agent.model(project, "echo first >cart").run("ephemeral", *agent.once.split(), "The quince")
    model = agent.model(project, "echo second >>cart")
    review = in_terminal(project, model, "review")
    review.expect("q keep")
    reviewing.go_to_line(review, "first")
    reviewing.write_note(review, "Add a line")
    review.send("S")
    assert ANSWER in review.expect("[b]ack to the review")
    review.send("b")
    review.expect("second")
    assert all(text in model.heard() for text in ("The quince", "cart:1", "Add a line"))
    reviewing.leave(review)
