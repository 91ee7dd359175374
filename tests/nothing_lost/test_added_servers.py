"""An MCP server that is added inside is reviewed and kept. The counters beside it are neither."""
import json

import pytest

from harness.agents import AGENTS

MARK = "marked4secret"
FILE = ".claude.json"
EDIT = """
import json, os, sys
path = os.path.expanduser("~/.claude.json")
state = json.load(open(path)) if os.path.exists(path) else {}
state["numStartups"] = state.get("numStartups", 0) + 1
servers = state.setdefault("mcpServers", {})
state.setdefault("projects", {}).setdefault(os.getcwd(), {}).setdefault("mcpServers", {})
for name in sys.argv[1:]:
    servers.pop(name[1:]) if name[0] == "-" else servers.update({name: {"command": os.uname()[1]}})
json.dump(state, open(path + ".new", "w"), indent=2)
os.rename(path + ".new", path)
print(state["numStartups"], *sorted(servers))
"""


@pytest.fixture(autouse=True)
def state(project):
    project.write({"start": EDIT})
    project.write_home({FILE: json.dumps({
        "numStartups": 1, "projects": {"/other": {"mcpServers": {"a": {"env": {"A": MARK}}}}},
        "mcpServers": {"old": {"command": "old"}}}, indent=2)})


def on_host(project):
    return json.loads((project.home / FILE).read_text())


def start(*names):
    return f"python3 start {' '.join(names)}"


def test_counters_are_no_change_and_last_for_the_session(project):
    before = (project.home / FILE).read_text()
    project.run(f"{start()}; touch a", profile="claude")
    assert project.changes() == {"a": "added"}
    project.host(start("hosts"))
    assert project.resume(f"{start()}; ! grep {MARK} ~/{FILE}").out == "3 hosts old\n"
    assert project.changes() == {"a": "added"}
    assert json.loads(before)["projects"].items() <= on_host(project)["projects"].items()


@pytest.mark.parametrize("meanwhile", [None, [], ["hosts"]], ids=["idle", "used", "added too"])
def test_a_server_needs_a_yes_and_an_undo_takes_it_back(project, meanwhile):
    project.run(start("new", "-old"), profile="claude")
    assert project.resume(start()).out == "3 new\n"
    if meanwhile is not None:
        project.host(start(*meanwhile))
    expected = on_host(project)
    assert '+    "new": {' in project.diff() and "numStartups" not in "".join(
        line for line in project.diff().splitlines() if line[0] in "+-")
    project.commit(status=123)
    project.commit(allow_sensitive=True)
    assert set(on_host(project)["mcpServers"]) == {"new", *(meanwhile or [])}
    assert {**on_host(project), "mcpServers": expected["mcpServers"]} == expected
    project.host(start())
    project.undo()
    assert on_host(project)["mcpServers"] == expected["mcpServers"]
    assert on_host(project)["numStartups"] == expected["numStartups"] + 1


def test_one_name_on_both_sides_is_a_conflict(project):
    project.run(start("db"), profile="claude")
    project.host(start("db"))
    project.commit(allow_sensitive=True, status=123)


def test_a_discarded_server_is_gone_at_the_resume(project):
    project.run(f"{start('new')}; touch a", profile="claude")
    project.discard(paths=[project.home / FILE])
    assert project.resume(start()).out == "3 old\n"


@pytest.mark.parametrize("harm", ["rm", "truncate -s 30", "mkdir ~/.d; rm ~/.claude.json; mv ~/.d"])
def test_a_file_that_is_gone_or_broken_inside_is_no_change(project, harm):
    project.run(f"{harm} ~/{FILE}", profile="claude")
    assert project.sessions() == {}


def test_without_a_file_on_the_host_only_the_server_arrives(project):
    (project.home / FILE).unlink()
    project.run(start(), profile="claude")
    assert project.sessions() == {}
    project.run(start("new"), profile="claude", commit=True, allow_sensitive=True)
    assert list(on_host(project)) == ["mcpServers"]


def test_a_running_session_shows_and_gives_the_same(project):
    with project.running(f"{start()}; pause; {start('new')}; pause; {start()}",
                         profile="claude") as run:
        assert project.changes() == {}
        run.proceed()
        assert list(project.changes()) == [str(project.home / FILE)]
        project.commit(allow_sensitive=True)
        assert project.changes() == {}
    assert set(on_host(project)["mcpServers"]) == {"old", "new"} and MARK in str(on_host(project))
    assert project.sessions() == {}


def test_a_killed_run_loses_neither_the_server_nor_other_projects(project):
    project.start(f"{start('new')}; pause", profile="claude").kill()
    project.commit(allow_sensitive=True)
    assert set(on_host(project)["mcpServers"]) == {"old", "new"} and MARK in str(on_host(project))


def test_a_rule_of_the_users_has_all_of_the_file_reviewed(project):
    project.run(start(), profile="claude", cow=f"~/{FILE}")
    project.resume(start())
    project.commit(allow_sensitive=True)
    assert on_host(project)["numStartups"] == 3 and MARK in str(on_host(project))


@pytest.mark.parametrize("scope", ["local", "user"])
def test_the_real_claude_adds_a_server_that_it_then_has_outside(project, scope):
    claude = AGENTS["claude"]
    claude.set_up(project)
    model = claude.model(project)
    model.run("ephemeral", "claude", "mcp", "add", "-s", scope, "shop-db", "--", "true")
    project.commit(allow_sensitive=True)
    assert "shop-db" in model.run("claude", "mcp", "list").out
