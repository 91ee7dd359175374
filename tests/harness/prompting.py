"""An agent's turns, for the tests of checkpoints: giving one, and reading what became of it."""
import json
import re

from .agents import enter_until
from .processes import wait_until

NEWS = "A message from ephemeral"
AGENTS_OWN = re.compile(r"^.git/refs/kilo/|/.(codex/config.toml|copilot/config.json)$"
                        r"|/.pi/agent/settings.json$|/.qwen/(.*/)?memor")


def scripted(project, agent, turns):
    """A model that answers each prompt, a key of turns, by running its script."""
    model = agent.model(project, *turns.values())
    model.plan["cues"] = list(turns)
    return model


def work(project, session):
    """The changes, without those that an agent makes to its own files with or without hooks."""
    return {path: kind for path, kind in project.changes(session).items()
            if not AGENTS_OWN.search(path)}


def labels(project, session):
    """The prompts in the session's log."""
    log = json.loads(project.verb("log", session, json=True).out)
    return [entry["label"].strip().strip('"').strip() for entry in log["checkpoints"]
            if entry["kind"] == "turn"]


def is_waiting(project, session):
    rows = json.loads(project.verb("list", json=True).out)
    return any(row["session"] == session and row.get("waiting") for row in rows)


def tool_requests(model):
    """Those that could have called a tool, as text."""
    return [json.dumps(request) for request in model.requests("model")
            if request["body"].get("tools")]


def type_turn(project, tmux, model, session, prompt):
    """Returns when the agent has ended that turn."""
    tmux.send(prompt)
    tmux.expect(prompt)
    enter_until(tmux, lambda: prompt in model.log.read_text())
    # qwen's notice that it was idle may come after the prompt. The end of a tool call corrects it.
    if prompt in model.plan.get("cues", ()):
        wait_until(lambda: sum(prompt in text for text in tool_requests(model)) > 1, tmux.text)
    wait_until(lambda: is_waiting(project, session), tmux.text)


def last_request(model):
    return tool_requests(model)[-1]


def news(model):
    """What ephemeral has told the model, as of its latest request."""
    return [text.partition("look at them again")[0] for text in last_request(model).split(NEWS)[1:]]
