"""The hook event for an agent that waits for the user."""
from harness import trees
from harness.places import SOURCE
from harness.processes import wait_until
from harness.trees import Link, Program

# What an agent's own hook runs at the end of a turn.
ENDS_TURN = "/run/ephemeral-turns/hook --turn waits </dev/null"


def test_notify_says_that_the_agent_waits(project):
    trees.write(project.config, {"hooks/waiting.d/notify": Link(SOURCE / "hooks/notify")})
    project.write_home({"bin/notify-send": Program('#!/bin/sh\necho "$3/$4" >>~/log\n')})
    project.env["PATH"] = f"{project.home}/bin:{project.env['PATH']}"
    log = project.home / "log"
    with project.running(f"{ENDS_TURN}; pause", name="otter", profile="claude"):
        wait_until(lambda: log.exists() and log.read_text())
    assert log.read_text() == "sh is waiting for you/otter in shop\n"
