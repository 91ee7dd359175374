"""Our turn hooks beside the user's and the site's, switched off, and failing; with real agents."""
import json
import re
import shlex

import pytest

from harness import trees
from harness.agents import ALL_AGENTS, EVERY_AGENT, in_terminal
from harness.model import ANSWER
from harness.places import in_namespace
from harness.processes import PAUSE, wait_until
from harness.prompting import is_waiting, labels, news, scripted, type_turn, work
from harness.trees import Program

TASK = "Plant the quince"


@pytest.fixture(params=EVERY_AGENT)
def agent(request, project):
    ALL_AGENTS[request.param].set_up(project)
    return ALL_AGENTS[request.param]


def only(*names):
    return pytest.mark.parametrize("agent", [
        param for param in EVERY_AGENT if param.values[0] in names], indirect=True)


def once(agent, *options):
    return ["ephemeral", "--keep", "--name", "a", *options, *agent.once.split(), TASK]


def json_hooks(command, event="UserPromptSubmit"):
    return json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})


def opencodes_plugin(command):
    return f"""export const Plugin = async ({{ $ }}) => ({{
        "chat.message": async () => {{ await $`{command}` }} }})"""


def users_hooks(name, command):
    """Files for the home, which run command at each prompt."""
    def extension(event):
        place = f".{name}/extensions/mine"
        return {f"{place}/{name}-extension.json": '{"name": "mine", "version": "1"}',
                f"{place}/hooks/hooks.json": json_hooks(command, event)}
    return {
        "claude": {".claude/settings.json": json_hooks(command)},
        "codex": {".codex/hooks.json": json_hooks(command)},
        "gemini": extension("BeforeAgent"),
        "qwen": extension("UserPromptSubmit"),
        "opencode": {".config/opencode/plugins/mine.js": opencodes_plugin(command)},
        "kilo": {".config/kilo/plugins/mine.js": opencodes_plugin(command)},
        "copilot": {".copilot/hooks/mine.json": json.dumps({"version": 1, "hooks": {
            "userPromptSubmitted": [{"type": "command", "bash": command}]}})},
        "pi": {".pi/agent/extensions/mine.js": f"""
            import {{ execSync }} from "node:child_process";
            export default (pi) =>
                pi.on("before_agent_start", () => {{ execSync("{command}") }})"""},
    }[name]


def test_the_users_own_hook_runs_too_and_none_of_their_files_changes(project, agent):
    files = users_hooks(agent.name, f"touch {project.workspace}/hooked")
    project.write_home(files)
    words = once(agent)
    if agent.name == "codex":
        words.insert(-1, "--dangerously-bypass-hook-trust")
    agent.model(project).run(*words)
    assert labels(project, "a") == [TASK]
    assert work(project, "a") == {"hooked": "added"}
    project.commit("a", allow_sensitive=True)
    assert {name: (project.home / name).read_text() for name in files} == files
    assert project.host("find ~ -name '*ephemeral-turns*' ! -path '*/state/ephemeral/*'").out == ""


SITE_TOML = '[[hooks.UserPromptSubmit]]\nhooks = [{type = "command", command = "touch hooked"}]\n'
SITE_PLUGIN = {"opencode/site.js": opencodes_plugin("touch hooked")}
SITES = [
    ("claude", {"claude-code/managed-settings.json": json_hooks("touch hooked")}),
    ("claude", {"claude-code/managed-settings.d/site.json": json_hooks("touch hooked")}),
    ("codex", {"codex/hooks.json": json_hooks("touch hooked")}),
    ("codex", {"codex/config.toml": SITE_TOML}),
    ("opencode", {"opencode/opencode.json": '{"plugin": ["./site.js"]}', **SITE_PLUGIN}),
    ("opencode", {"opencode/opencode.jsonc": '{"plugin": ["./site.js"]} // ours', **SITE_PLUGIN}),
]


def with_site(project, files):
    """The start of an argv, for which /etc is a copy with these files too."""
    etc = project.scratch() / "etc"
    project.host(["cp", "-a", "/etc", etc], status=None)  # of what an ordinary user can read
    trees.write(etc, files)
    return in_namespace("--mount", f"mount --bind {etc} /etc")


@pytest.mark.parametrize("agent, files", [
    pytest.param(name, files, id=next(iter(files)), marks=[pytest.mark.full] * (name != "claude"))
    for name, files in SITES], indirect=["agent"])
def test_the_sites_hook_runs_too(project, agent, files):
    run = agent.model(project).run(*with_site(project, files), *once(agent))
    assert labels(project, "a") == [TASK]
    assert work(project, "a") == {"hooked": "added"}
    assert not re.search("warning.*hook", run.err)


@pytest.mark.full
@only("claude", "codex")
def test_sudo_cannot_take_the_sites_hook_or_ours_away(project, agent):
    site = {"claude": "claude-code/managed-settings.json", "codex": "codex/hooks.json"}[agent.name]
    enter = with_site(project, {site: json_hooks("sudo touch hooked")})
    agent.model(project).run(*enter, *once(agent, "--sudo"))
    assert labels(project, "a") == [TASK]
    assert work(project, "a") == {"hooked": "added"}
    removal = project.host([*enter, "ephemeral", "resume", "--", "sudo", "rm", f"/etc/{site}"],
                           status=1)
    assert "Read-only" in removal.err


def test_a_sites_file_that_cannot_be_added_to_is_left_and_named(project):
    run = project.host([*with_site(project, {"codex/hooks.json": "[1]"}), "ephemeral", "--profile",
                        "codex", "cat", "/etc/codex/hooks.json"])
    assert run.out == "[1]"
    assert "codex gets no checkpoint" in run.err and "/etc/codex" in run.err


@pytest.mark.parametrize("name, directory", [
    ("gemini", ".gemini"), ("qwen", ".qwen/extensions"), ("copilot", ".copilot/hooks")])
def test_a_hook_directory_that_is_writable_for_real_is_left_and_named(project, name, directory):
    real = project.home / directory
    real.mkdir(parents=True)
    look = ["find", real, "-name", "ephemeral-turns*"]
    usual = project.run(look, profile=name)
    assert usual.out and "no checkpoint" not in usual.err
    run = project.run(look, profile=name, rw=real)
    assert run.out == ""
    assert run.err.count(f"{name} gets no checkpoint") == 1 and "writable for real" in run.err
    assert "no checkpoint" not in project.run(look, profile=name, rw=real, no_checkpoints=True).err


@only("claude", "codex", "gemini", "opencode")
def test_in_a_sandbox_within_a_sandbox_a_turn_has_one_checkpoint(project, agent):
    script = f"""{shlex.join(once(agent, '--net', 'host'))} >&2; ephemeral log a --json
        ephemeral discard a >&2
        ephemeral --net host --discard {agent.once} Again >&2"""
    run = agent.model(project).run(
        "ephemeral", "--keep", "--name", "outer", "--net", "host", "--profile", agent.name,
        "--ro", project.program.parent, "sh", "-ec", script)
    assert len(json.loads(run.out)["checkpoints"]) == 1
    assert labels(project, "outer") == [] and run.err.count(ANSWER) >= 2
    assert "no checkpoint" not in run.err and "ephemeral-turns" not in run.err


@only("opencode", "kilo")
def test_its_commands_do_not_get_the_variable_that_shortens_its_wait_for_npm(project, agent):
    agent.model(project, "env >variables").run(*once(agent))
    variables = project.diff("a")
    assert "+HOME=" in variables and "fetch_retries" not in variables


@only("claude", "gemini")
def test_one_key_turns_checkpoints_off_and_the_agent_still_hears_of_a_rewind(project, agent):
    agent.model(project, "touch tree").run(*once(agent))
    trees.write(project.config, {"config": "no-checkpoints = true\n"})
    before = project.verb("log", "a", json=True).out
    run = agent.model(project).run("ephemeral", "resume", "a", "--keep", "--prompt", "Water it")
    assert json.loads(project.verb("log", "a", json=True).out)["checkpoints"] == json.loads(
        before)["checkpoints"]
    assert ANSWER in run.out and "ephemeral-turns" not in run.err
    project.verb("rewind", "a")
    model = agent.model(project)
    model.run("ephemeral", "resume", "a", "--keep", "--prompt", "Look at it")
    assert len(news(model)) == 1 and labels(project, "a") == [TASK]


def test_a_failed_checkpoint_is_reported_and_the_turn_goes_on(project, agent):
    model = agent.model(project, "touch tree")
    run = project.background(*model.around(
        "ephemeral", "--keep", "--name", "a", "--profile", agent.name, "sh", "-ec",
        f"{PAUSE}pause; {agent.once} '{TASK}' </dev/null")).await_pause()
    obstacle = project.state / "sessions/a/checkpoints"
    obstacle.write_text("")
    result = run.finish()
    assert "one turn has no checkpoint" in result.err and ANSWER in result.out
    obstacle.unlink()
    assert work(project, "a") == {"tree": "added"}


@only("claude")
def test_list_and_a_hook_tell_when_the_agent_waits(project, agent):
    gate = project.scratch()
    trees.write(project.config, {"hooks/waiting.d/tell": Program(
        f'#!/bin/sh\necho "$EPHEMERAL_SESSION" >>{gate}/told\n')})
    model = scripted(project, agent, {
        TASK: "true", "Water it": f"touch {gate}/busy; until [ -e {gate}/go ]; do sleep 0.1; done"})
    tmux = in_terminal(project, model, "--keep", "--name", "a", "--rw", gate,
                       *agent.command.split())
    agent.await_ready(tmux)
    type_turn(project, tmux, model, "a", TASK)
    assert "waiting" in project.verb("list").out
    wait_until(lambda: (gate / "told").exists() and (gate / "told").read_text() == "a\n")
    project.ephemeral("resume", "a", "--prompt", "Water it")
    wait_until((gate / "busy").exists)
    assert "waiting" not in project.verb("list").out and not is_waiting(project, "a")
    (gate / "go").touch()
    wait_until(lambda: (gate / "told").read_text() == "a\na\n")
    agent.leave(tmux)
    assert "waiting" not in project.verb("list").out


@only("claude", "codex", "gemini", "opencode", "kilo", "pi")
def test_a_failed_checkpoint_shows_in_the_interface(project, agent):
    model = agent.model(project)
    tmux = in_terminal(project, model, "--name", "a", *agent.command.split())
    agent.await_ready(tmux)
    (project.state / "sessions/a/checkpoints").write_text("")
    type_turn(project, tmux, model, "a", TASK)
    tmux.expect("ephemeral made no checkpoint")
    tmux.expect(ANSWER)
