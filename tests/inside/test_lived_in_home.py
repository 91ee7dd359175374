"""One home with the real tools, and no config of ephemeral's: commands do the same inside."""
import json
import re
import sys

import pytest

from harness.lived_in import HOME, MARK
from harness.places import TOOLS, in_namespace
from harness.trees import Program

pytestmark = pytest.mark.full
WORKSPACE = {".envrc": "use shop\n", "mise.toml": '[env]\nTILL = "{{ 1 + 1 }}"\n',
             "other/.envrc": "export A=1\n", "other/mise.toml": '[env]\nA = "{{ 1 }}"\n',
             "tool/package.json": json.dumps({"name": "tool", "version": "1.0.0", "bin": "run",
                                              "scripts": {"install": "exit 1"}}),
             "tool/run": Program("#!/bin/sh\necho tool\n")}
SET_UP = f"""
    git -C ~/dotfiles init -q; git -C ~/dotfiles remote add origin https://me:{MARK}@git.example/a
    git config include.path ~/dotfiles/git/work
    . ~/.bashrc; direnv allow; mise trust -q; micromamba create -qy --offline -n data
    mkdir -p ~/micromamba/envs/data/bin; cp ~/dotfiles/claude/status ~/micromamba/envs/data/bin
"""
COMMANDS = [
    "greet", "today", "lint", "echo $AWS_REGION $NODE_ENV $RUST_LOG", "printenv PYTHONUNBUFFERED",
    "git config user.email", "git last", "git status --short", "git check-ignore a.orig",
    "git commit -q --allow-empty -m Wrong", "git commit -q --allow-empty -m SHOP-1; git last",
    "npm config get ignore-scripts", "npm config get @corp:registry", "npm prefix -g",
    "npm view @corp/cart version", "npm install -g --offline ./tool >/dev/null && tool",
    "python3 -m pip config get global.index-url", "python3 -m site --user-base",
    "grep index ~/.cargo/config.toml", "hg config ui.username", "cat ~/.vimrc",
    "direnv exec . printenv SHOP", "direnv exec other printenv A",
    "direnv status | grep 'Found RC allowed'", "mise exec -- printenv TILL",
    "mise exec -- printenv TEAM", "cd other && mise env", "mise trust --show",
    "micromamba env list", "micromamba run -n data status", "micromamba activate data && status",
    "micromamba create -qy --offline -n new && ls ~/micromamba/envs",
    "python3 -B ~/dotfiles/claude/guard.py", "~/dotfiles/claude/status", "cat ../CLAUDE.md",
    "cat ~/.claude/CLAUDE.md ~/dotfiles/claude/style.md", "node ~/mcp/notes/server.js",
    "cp /bin/true ~/.local/bin/fresh && fresh", "id -u; umask; date +%Z", "echo ~; pwd",
]
# Inside first, since that changes nothing. Each is started from a shell as the user has it.
COMPARE = """
import json, subprocess, sys
def run(*before):
    done = subprocess.run([*before, "bash", "-c", f". ~/.bashrc; {command}"], text=True,
                          capture_output=True, stdin=subprocess.DEVNULL)
    return [done.returncode, done.stdout], done.stderr
results = {}
for command in sys.argv[1:]:
    inside, said = run("ephemeral", "--discard", "--profile", "claude")
    results[command] = [inside, run()[0], said]
print(json.dumps(results))
"""
WITH_REGISTRY = ('python3 -m http.server -b 127.0.0.1 -d ~/registry 4873 >/dev/null 2>&1 & '
                 'until (: </dev/tcp/127.0.0.1/4873) 2>/dev/null; do sleep 0.1; done; '
                 '. ~/.bashrc; "$@"; kill $!')


@pytest.fixture
def home(project):
    if not (TOOLS / "home/bin/mise").exists():
        pytest.skip("needs mise, direnv and micromamba, which tests/run installs with micromamba")
    project.git_init(WORKSPACE)
    project.write_home({**HOME, ".claude.json": json.dumps({"mcpServers": {"notes": {
        "command": "node", "args": [f"{project.home}/mcp/notes/server.js"]}}})})
    project.env.update(PATH=f"{TOOLS}/home/bin:{project.env['PATH']}", SHELL="/bin/bash",
                       MISE_OFFLINE="1")
    in_network(project, "bash", "-ec", SET_UP)


def in_network(project, *argv):
    return project.host([*in_namespace("--net", "ip link set lo up"), "bash", "-c", WITH_REGISTRY,
                         "bash", *argv], timeout=600)


def test_forty_commands_give_the_same_inside(project, home):
    results = json.loads(in_network(project, sys.executable, "-c", COMPARE, *COMMANDS).out)
    assert len(results) == 40
    assert {command: sides for command, sides in results.items() if sides[0] != sides[1]} == {}
    assert [command for command, sides in results.items() if sides[1][0]] == [
        "git commit -q --allow-empty -m Wrong", "direnv exec other printenv A",
        "cd other && mise env", "python3 -B ~/dotfiles/claude/guard.py"]
    assert not re.search("^ephemeral:", "".join(sides[2] for sides in results.values()), re.M)


def test_none_of_its_secrets_is_inside(project, home):
    search = (". ~/.bashrc; grep -rlsa 'marked4secre[t]' ~ /tmp /run --exclude-dir=tools; "
              "{ env; git config -l; mise env; } | grep 'marked4secre[t]'; echo searched")
    assert in_network(project, "ephemeral", "--discard", "--profile", "claude", "bash", "-c",
                      search).out == "searched\n"
