"""What a shown file names is shown too: read-only, one by one, and without its secrets."""
import json

import pytest

from harness.trees import Link, Program

MARK = "marked4secret"
SEARCH = "grep -rlsa 'marked4secre[t]' ~ /proc/self/environ || true"


def script(text):
    return Program(f"#!/bin/sh\n{text}\n")


def claude_hook(project, command):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}
    project.write_home({".claude/settings.json": json.dumps({"hooks": hooks})})


def same_inside(project, command, **options):
    """Gives the run, which printed what the command prints outside and changed nothing."""
    outside = project.host(["bash", "-c", command])
    inside = project.run(["bash", "-c", command], **options)
    assert inside.out == outside.out != ""
    assert project.sessions() == {}
    return inside


@pytest.mark.parametrize("line", [
    ". ~/dotfiles/greet.sh", 'source "$HOME/dotfiles/greet.sh"',
    '[ -s "${HOME}/dotfiles/greet.sh" ] && \\. "${HOME}/dotfiles/greet.sh" # it\'s mine',
    'DOTS=~/dotfiles\nif [ -d "$DOTS" ]; then source $DOTS/greet.sh; fi',
    'for file in ~/dotfiles/*.sh; do\n  . "$file"\ndone',
    'for file in ~/dotfiles/{none,greet}.sh; do [ -r "$file" ] && source "$file"; done',
    'for name in none greet; do [ ! -r ~/dotfiles/$name.sh ] || . ~/dotfiles/$name.sh; done',
    '. "${UNSET:-$HOME/dotfiles}/greet.sh"', ". ~/dotfiles/lib/all", ". ~/.linked",
    'load() { . "$1"; }; load ~/dotfiles/greet.sh',
    'files=(~/dotfiles/*.sh); for file in "${files[@]}"; do . "$file"; done'])
def test_what_a_start_up_file_sources_is_there(project, line):
    project.write_home({
        ".bashrc": f"{line}\nalias key='cat ~/dotfiles/key'\n",
        ".linked": Link("dotfiles/greet.sh"),
        "dotfiles/greet.sh": f"export GREET_TOKEN={MARK}\ngreet() {{ echo hello; }}\n",
        "dotfiles/lib/all": '. "$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/greet.sh"\n',
        "dotfiles/key": MARK})
    assert same_inside(project, ". ~/.bashrc; greet").err == ""
    assert project.run(SEARCH).out == ""
    project.run("echo x >>~/dotfiles/greet.sh", status=2)


def test_zsh_finds_its_files_where_the_first_one_says(project):
    project.write_home({".zshenv": "export ZDOTDIR=$HOME/.config/zsh\n",
                        ".config/zsh/.zshrc": "source ${${(%):-%x}:A:h}/parts/a\n",
                        ".config/zsh/parts/a": "greet() { echo hello; }\n"})
    same_inside(project, "zsh -ic greet")


@pytest.mark.parametrize("name", [".secrets", ".zsh_secrets", "api_keys.sh", ".env.local",
                                  "secrets/work.sh", ".private"])
def test_a_sourced_file_of_secrets_is_withheld_whole(project, name):
    project.write_home({".bashrc": f". ~/{name}\n", name: f"export ACME={MARK} # {MARK}\n"})
    assert project.run(f". ~/.bashrc; {SEARCH}").out == ""
    assert f"--with-secrets ~/{name}" in project.ephemeral("policy").out
    assert MARK in project.run(f"cat ~/{name}", with_secrets=project.home / name).out


def test_a_resume_withholds_what_nothing_names_any_more(project):
    project.write_home({".bashrc": ". ~/extra\n", "extra": f"A_TOKEN={MARK}\n"})
    project.run("touch a")
    project.write_home({".bashrc": "\n"})
    assert project.resume(f"test -e ~/extra; {SEARCH}").out == ""


@pytest.mark.parametrize("way", ["sourced", "linked", "writable"])
def test_a_name_that_a_session_could_write_is_not_followed(project, way):
    project.write({"rc": ". ~/diary\n"})
    project.write_home({"diary": "dear\n", "shared/rc": ". ~/diary\n", ".bashrc": {
        "sourced": ". ~/src/shop/rc\n", "linked": Link("src/shop/rc"),
        "writable": ". ~/shared/rc\n"}[way]})
    project.run("test ! -e ~/diary", rw="~/shared")


@pytest.mark.parametrize("scope", ["--global", "--local"])
def test_git_hooks_outside_the_workspace_apply(project, scope):
    project.write_home({
        "dotfiles/hooks/pre-commit": script('for hook in "$0.d"/*; do "$hook" || exit; done'),
        "dotfiles/hooks/pre-commit.d/10-words": script(
            "! git diff --cached | grep -E 'password=[a-z]+|AKIA[0-9A-Z]{16}'"),
        "dotfiles/hooks/notes.txt": MARK})
    project.git("config", scope, "core.hooksPath", "~/dotfiles/hooks")
    run = project.run("echo fine >a; git add a; git commit -qm Fine; echo password=abc >a; "
                      f"! git commit -qm Leak a >/dev/null; {SEARCH}")
    assert run.out == "" and "withheld" not in run.err
    project.commit()
    assert project.git_log()[0] == "Fine"


def test_what_the_repositorys_config_includes_applies(project):
    project.write_home({"work.git": f"[user]\nemail = work@example.org\n[hub]\ntoken = {MARK}\n"})
    project.git("config", "include.path", "~/work.git")
    same_inside(project, "git config user.email")
    assert project.run(SEARCH).out == ""


def test_a_config_that_came_with_the_clone_shows_nothing(project):
    project.write({".gitconfig": "[core]\nexcludesFile = ~/diary\n"})
    project.write_home({"diary": "dear\n"})
    project.git("config", "include.path", "../.gitconfig")
    project.run("test ! -e ~/diary")


@pytest.mark.parametrize("command, files", [
    ("~/dots/guard", {"dots/guard": script('. "$(dirname "$0")/lib"; say'),
                      "dots/lib": "say() { echo no; }\n"}),
    ('bash "$HOME/my dots/guard.sh" && echo no || echo >>~/log',
     {"my dots/guard.sh": "true\n", "log": ""}),
    ("~/.claude/hooks/guard", {".claude/hooks/guard": Link("../../dots/guard"),
                               "dots/guard": script("echo no")}),
    ("python3 -B ~/dots/guard.py", {
        "dots/guard.py": "import os\nfrom rules.bash import judge\nprint(judge(token=os.sep))\n",
        "dots/rules/__init__.py": "", "dots/rules/words.py": "NO = 'no'\n",
        "dots/rules/bash.py": "from . import words\ndef judge(token): return words.NO + token\n"}),
    ("node ~/mcp/dist/index.js", {
        "mcp/package.json": '{"type": "module", "dependencies": {"jsonwebtoken": "^9.0.0"}}',
        "mcp/dist/index.js": 'import no from "./no.js"; console.log(no)',
        "mcp/dist/no.js": 'export {default} from "left"', "mcp/.git/HEAD": "",
        "mcp/node_modules/left/index.js": 'module.exports = "no"'})],
    ids=["shell", "quoted", "linked", "python", "node"])
def test_a_hook_of_claudes_runs_wherever_it_lies(project, command, files):
    project.write_home({**files, "dots/.env": MARK, "mcp/.env": MARK})
    claude_hook(project, command)
    assert same_inside(project, command, profile="claude").err == ""
    assert project.run(SEARCH, profile="claude").out == ""


def test_a_servers_virtual_environment_is_there(project):
    project.host("python3 -m venv --without-pip ~/mcp/.venv; "
                 "echo 'print(1)' >$(echo ~/mcp/.venv/lib/*/site-packages)/server.py")
    command = f"{project.home}/mcp/.venv/bin/python"
    project.write_home({"mcp/.env": MARK, ".codex/config.toml": f"""
        [mcp_servers.mine] # it's mine
        command = '{command}'
        args = ["-m", "server"]"""})
    same_inside(project, f"{command} -Bm server", profile="codex")
    assert project.run(SEARCH, profile="codex").out == ""


def test_another_projects_server_is_not_there(project):
    def entry(name):
        return {"mcpServers": {"a": {"command": "sh", "args": [f"{project.home}/mcp/{name}.sh"]}}}

    project.write_home({"mcp/own.sh": "", "mcp/other.sh": "", ".claude.json": json.dumps(
        {"projects": {str(project.workspace): entry("own"), "/other": entry("other")}})})
    assert project.run("ls ~/mcp", profile="claude").out == "own.sh\n"


def paste_into_config(project, said, key):
    line = said.split(f'"{key} = ')[1].split('"')[0]
    project.write_home({".config/ephemeral/config": f"{key} = {line}\n"})


@pytest.mark.parametrize("key, is_shown", [("ro", True), ("hide", False)])
def test_data_that_a_guard_lacks_is_named_with_the_lines_that_settle_it(project, key, is_shown):
    project.write_home({"guard": script("grep -f ~/dots/forbidden ~/.ssh/config"),
                        "dots/forbidden": "x\n", ".ssh/config": ""})
    claude_hook(project, "~/guard")
    said = project.run("test ! -e ~/dots/forbidden", profile="claude").err
    assert "~/guard names ~/dots/forbidden, which is not shown" in said and ".ssh" not in said
    paste_into_config(project, said, key)
    assert project.run("test -e ~/dots/forbidden", profile="claude",
                       status=0 if is_shown else 1).err == ""


@pytest.mark.parametrize("command, text, data", [
    ("sh ~/g/a.sh", 'cd "$(dirname "$0")"; grep -qf deny.txt', "g/deny.txt"),
    ("python3 ~/g/a.py", 'open(Path(__file__).parent / "rules" / "b.json")', "g/rules/b.json"),
    ("python3 ~/g/a.py", "open(os.path.join(here, 'k.yaml'))", "g/k.yaml"),
    ("python3 ~/g/a.py", 'sys.path.insert(0, os.path.expanduser("~/lib"))', "lib"),
    ("node ~/g/a.js", 'read(path.join(os.homedir(), ".config", "g.json"))', ".config/g.json")])
def test_data_is_named_however_a_guard_finds_it(project, command, text, data):
    project.write_home({command.split("~/")[1]: text, data: None if data == "lib" else ""})
    claude_hook(project, command)
    assert f"names ~/{data}, which is not shown" in project.run("true", profile="claude").err


def test_the_agents_own_hooks_lose_their_secrets_and_a_commit_keeps_those(project):
    hook = f"#!/bin/sh\nAPI_KEY={MARK}\necho old\n"
    project.write_home({".claude/hooks/notify": Program(hook), "bin/backup": Program(hook),
                        ".claude/hooks/.env": f"PUSH_TOKEN={MARK}\n"})
    project.env["PATH"] += f":{project.home}/bin"
    claude_hook(project, "~/.claude/hooks/notify")
    run = project.run(f"backup; sed -i s/old/new/ ~/.claude/hooks/notify; {SEARCH}",
                      profile="claude")
    assert run.out == "old\n" and "API_KEY in ~/.claude/hooks/notify is withheld" in run.err
    project.commit(allow_sensitive=True)
    assert (project.home / ".claude/hooks/notify").read_text() == hook.replace("old", "new")


@pytest.mark.parametrize("line", [
    ": \"process.env.SVC_TOKEN||'%s'\"",
    ": \"get('SVC_TOKEN', '%s')\"", "API_TOKEN=%s",
    'export SLACK_WEBHOOK="https://hooks.example/T0A1/%sZr7Lm2Pw8Kd3"',
    ": curl -H 'Authorization: Bearer %s' https://a.example", ": https://me:%s@a.example",
    ": password = '%s'", ": ghp_%s0123456789"])
def test_a_secret_in_a_hook_is_withheld_and_named(project, line):
    project.write_home({"guard": script(f"{line % MARK}\necho ran")})
    claude_hook(project, "~/guard")
    run = project.run(f"~/guard; {SEARCH}", profile="claude")
    assert run.out == "ran\n"
    paste_into_config(project, run.err, "with-secrets")
    assert MARK in project.run("cat ~/guard", profile="claude").out


def test_a_servers_variables_arrive_and_its_secrets_are_named(project):
    project.env.update(TEAM="payments", HUB_TOKEN=MARK, ACME=MARK, OTHER="words")
    project.write_home({".claude.json": json.dumps({"mcpServers": {"hub": {
        "command": "hub", "args": ["${TEAM}", "${HUB_TOKEN}"], "env": {"API_KEY": "${ACME}"}}}})})
    run = project.run(f'echo "$TEAM/$OTHER"; {SEARCH}', profile="claude")
    assert run.out == "payments/\n"
    assert '"env = HUB_TOKEN"' in run.err and '"env = ACME"' in run.err
    project.write_home({".config/ephemeral/config": "env = HUB_TOKEN\nno-env = ACME\n"})
    run = project.run('echo "$HUB_TOKEN/$ACME"', profile="claude")
    assert (run.out, run.err) == (f"{MARK}/\n", "")


def test_instructions_above_the_workspace_come_with_their_imports(project):
    project.write_home({"src/CLAUDE.md": "See @docs/style.md, and @~/rules.md.\nme@notes.md\n",
                        "src/docs/style.md": "@more.md\n", "src/docs/more.md": "", "rules.md": "",
                        "src/notes.md": MARK, ".claude/CLAUDE.md": "@~/mine.md", "mine.md": ""})
    run = project.run(f"cat ../CLAUDE.md ../docs/more.md ~/rules.md ~/mine.md >/dev/null; {SEARCH}",
                      profile="claude")
    assert (run.out, project.sessions()) == ("", {})
    project.run("test ! -e ../CLAUDE.md")


def test_instructions_of_a_clone_around_the_workspace_import_only_its_own(project):
    project.write_home({"src/.git/HEAD": "", "src/CLAUDE.md": "@own.md @~/diary.md\n",
                        "src/own.md": "", "diary.md": ""})
    project.run("test -e ../own.md; test ! -e ~/diary.md", profile="claude")


def test_a_skill_that_is_linked_in_is_there(project):
    project.write_home({"dots/skills/audit/SKILL.md": "audit\n", "dots/other": MARK,
                        ".claude/skills/audit": Link("../../dots/skills/audit")})
    same_inside(project, "cat ~/.claude/skills/audit/SKILL.md", profile="claude")
    assert project.run(SEARCH, profile="claude").out == ""


def test_files_past_the_limit_are_named(project):
    project.write_home({".bashrc": "for f in ~/parts/*; do . $f; done",
                        **{f"parts/{number:03}": "" for number in range(600)}})
    assert "name over 500 files" in project.run("test -e ~/parts/400").err
