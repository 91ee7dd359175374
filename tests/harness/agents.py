"""The real agents, each set up to use the scripted model on loopback and to ask nothing."""
import json
import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass

import pytest

from .model import ANSWER, Model
from .model_server import URL
from .processes import wait_until
from .terminal import Tmux

KEY = "sk-ant-made-up-Only4Tests0000000000000000"

# Each in the way that its manual gives: variables, and files in the home.
LOCAL_MODEL = {
    "claude": ({"ANTHROPIC_BASE_URL": URL}, {}),
    "codex": ({}, {".codex/config.toml": f"""
        model = "scripted"
        model_provider = "local"
        [model_providers.local]
        name = "local"
        base_url = "{URL}/v1"
        env_key = "CODEX_API_KEY"
        """}),
    "gemini": ({"GOOGLE_GEMINI_BASE_URL": URL}, {
        ".gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}'}),
    "opencode": ({}, {".config/opencode/opencode.json": json.dumps({
        "$schema": "https://opencode.ai/config.json", "model": "anthropic/claude-sonnet-4-5",
        "provider": {"anthropic": {"options": {"baseURL": f"{URL}/v1"}}}})}),
    "kilo": ({}, {".config/kilo/kilo.json": json.dumps({
        "$schema": "https://app.kilo.ai/config.json", "model": "anthropic/claude-sonnet-4-5",
        "provider": {"anthropic": {"options": {"baseURL": f"{URL}/v1"}}}}),
        ".config/kilo/.bash-permission-migrated": ""}),
    "copilot": ({"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_TYPE": "anthropic",
                 "COPILOT_PROVIDER_BASE_URL": URL, "COPILOT_PROVIDER_API_KEY": KEY,
                 "COPILOT_MODEL": "claude-sonnet-4.5"},
                {".copilot/config.json": '{"firstLaunchAt": "2020-01-01T00:00:00.000Z"}'}),
    "pi": ({"PI_OFFLINE": "1"},
           {".pi/agent/models.json": json.dumps({"providers": {"anthropic": {"baseUrl": URL}}})}),
    "qwen": ({"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_MODEL": "claude-sonnet-4-5"}, {}),
}


@dataclass
class Agent:
    name: str
    command: str  # its interface, unattended
    once: str  # these two are followed by the prompt
    again: str
    shell: tuple  # the tool, and the name of its argument
    ready: str  # on the screen once it takes a prompt
    quit: str

    def set_up(self, project):
        variables, files = LOCAL_MODEL[self.name]
        project.env.update(variables, ANTHROPIC_API_KEY=KEY, CODEX_API_KEY=KEY, GEMINI_API_KEY=KEY,
                           GEMINI_CLI_TRUST_WORKSPACE="true", GEMINI_MODEL="gemini-2.5-flash")
        project.write_home(files)
        if self.name in MORE_AGENTS:  # or qwen would choose these
            del project.env["GEMINI_API_KEY"], project.env["GEMINI_MODEL"]
        if self.name == "claude":
            write_claudes_settings(project, {"hasTrustDialogAccepted": True})
        if self.name == "codex":
            with open(project.home / ".codex/config.toml", "a") as config:
                config.write(f'[projects."{project.workspace}"]\ntrust_level = "trusted"\n')

    def model(self, project, *scripts):
        """A model that has the agent run these scripts, one after the other."""
        tool, argument = self.shell
        more = {"description": "Run it"} if self.name in ("copilot", "kilo") else {}
        return Model(project, self.name, [[tool, {argument: script, **more}] for script in scripts])

    def await_ready(self, tmux):
        if self.name == "copilot":
            tmux.expect("Do you trust")
            enter_until(tmux, lambda: "Do you trust" not in tmux.text())
        tmux.expect(self.ready)

    def await_resumed(self, tmux):
        """Wipes what the interface that was ended has left, and waits for the next one."""
        tmux.press("-R")
        tmux.resize(41, 101)  # in case the next has drawn itself already
        self.await_ready(tmux)
        tmux.expect(ANSWER)

    def leave(self, tmux):
        tmux.send(self.quit)
        tmux.expect(self.quit)
        enter_until(tmux, lambda: not tmux.is_alive())
        return tmux.wait()


def enter_until(tmux, condition):
    """An Enter that comes too soon after other keys is taken for part of a paste."""
    def holds():
        time.sleep(0.5)
        if not condition():
            tmux.press("Enter")
        return condition()
    wait_until(holds, tmux.text)


def write_claudes_settings(project, entry):
    project.write_home({
        ".claude/settings.json": json.dumps({"skipDangerousModePermissionPrompt": True}),
        ".claude.json": json.dumps({
            "hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(project.workspace): entry}})})


def in_terminal(project, model, *words):
    """ephemeral with these arguments under tmux, with the model in reach."""
    tmux = project.owning(Tmux(model.around("ephemeral", *words), project.env, project.cwd,
                               project.scratch() / "tmux", rows=40))
    tmux.tmux("set-option", "-g", "remain-on-exit", "on")  # in spite of an Enter too many
    project.cleanups.callback(end_if_open, tmux)
    return tmux


def end_if_open(tmux):
    """gemini may outlive the hangup of its terminal."""
    if tmux.is_alive():
        with suppress(ProcessLookupError):
            os.killpg(int(tmux.tmux("display-message", "-p", "#{pane_pid}")), signal.SIGKILL)


CLAUDE = "claude --dangerously-skip-permissions"
CODEX_FLAG = "--dangerously-bypass-approvals-and-sandbox"
AGENTS = {agent.name: agent for agent in [
    Agent("claude", CLAUDE, f"{CLAUDE} -p", "claude --continue -p", ("Bash", "command"),
          "bypass permissions on", "/exit"),
    Agent("codex", f"codex {CODEX_FLAG}", f"codex exec {CODEX_FLAG}", "codex exec resume --last",
          ("exec_command", "cmd"), "scripted", "/quit"),
    Agent("gemini", "gemini --yolo", "gemini --yolo -p", "gemini --resume latest -p",
          ("run_shell_command", "command"), "Type your message", "/quit"),
    Agent("opencode", "opencode", "opencode run", "opencode run --continue", ("bash", "command"),
          "ctrl+p", "/exit"),
]}
MORE_AGENTS = {agent.name: agent for agent in [
    Agent("copilot", "copilot --yolo", "copilot --yolo -p", "copilot --continue -p",
          ("bash", "command"), "/ commands", "/exit"),
    Agent("kilo", "kilo", "kilo run --auto", "kilo run --continue", ("bash", "command"),
          "ctrl+p", "/exit"),
    Agent("pi", "pi", "pi -p", "pi --continue -p", ("bash", "command"), "(auto)", "/quit"),
    Agent("qwen", "qwen --yolo", "qwen --yolo -p", "qwen --continue -p",
          ("run_shell_command", "command"), "Type your message", "/quit"),
]}
ALL_AGENTS = AGENTS | MORE_AGENTS
# claude's tests run by default.
EACH_AGENT = [pytest.param(name, marks=[] if name == "claude" else pytest.mark.full)
              for name in AGENTS]
EVERY_AGENT = EACH_AGENT + [pytest.param(name, marks=pytest.mark.full) for name in MORE_AGENTS]
