"""What each built-in profile shows and keeps. A shell script stands in for the agent."""
import json
import os
import re
import shlex
import socket
import stat

import pytest

from harness import machines, trees
from harness.places import SOURCE
from harness.processes import wait_until
from harness.trees import Link, Program

AGENTS = ["claude", "codex", "gemini", "opencode"]
PROFILES = sorted((SOURCE / "src/policy/profiles").glob("*.conf"))
DATA = ".local/share/opencode"
MOVED = {".claude": "CLAUDE_CONFIG_DIR", ".codex": "CODEX_HOME", ".config": "XDG_CONFIG_HOME"}
OWN = {
    "claude": [".claude/settings.json", ".claude/.credentials.json", ".claude.json"],
    "codex": [".codex/config.toml", ".codex/work.config.toml", ".codex/auth.json",
              ".codex/skills/a/SKILL.md"],
    "gemini": [".gemini/settings.json", ".gemini/oauth_creds.json",
               ".gemini/gemini-credentials.json"],
    "opencode": [".config/opencode/opencode.json", f"{DATA}/auth.json"],
}
OF_OTHER_PROJECTS = [
    ".claude/history.jsonl", ".claude/projects/-other/a.jsonl", ".codex/history.jsonl",
    ".codex/state_5.sqlite", ".codex/state_6.sqlite-wal", ".codex/log/codex-tui.log",
    ".codex/archived_sessions/rollout-a.jsonl", ".codex/memories/MEMORY.md",
    ".codex/worktrees/1234/other/a", ".gemini/tmp/shop/chats/a.jsonl", ".gemini/projects.json",
    ".gemini/history/other/a", f"{DATA}/opencode.db", f"{DATA}/snapshot/1234/a",
    f"{DATA}/ephemeral/other-1234/opencode.db", f"{DATA}/worktree/1234/a",
    ".local/state/opencode/prompt-history.jsonl", ".config/gh/hosts.yml", ".ssh/known_hosts"]
KEYS = {"ANTHROPIC_API_KEY": ["claude", "opencode"], "CLAUDE_CODE_OAUTH_TOKEN": ["claude"],
        "OPENAI_API_KEY": ["codex", "opencode"], "CODEX_API_KEY": ["codex"],
        "GEMINI_API_KEY": ["gemini", "opencode"], "GOOGLE_API_KEY": ["gemini"],
        "OPENCODE_API_KEY": ["opencode"], "CODEX_EXEC_SERVER_URL": [], "GH_TOKEN": [],
        "GEMINI_CLI_IDE_AUTH_TOKEN": [], "AWS_SECRET_ACCESS_KEY": [], "SSH_AUTH_SOCK": []}
STEERING = {
    "claude": [".claude/settings.json", ".claude/CLAUDE.md", ".claude/rules/a.md"],
    "codex": [".codex/config.toml", ".codex/hooks.json", ".codex/.env", ".codex/AGENTS.md",
              ".codex/rules/a.rules", ".codex/skills/a/SKILL.md", ".agents/skills/a/SKILL.md"],
    "gemini": [".gemini/settings.json", ".gemini/GEMINI.md", ".gemini/.env",
               ".gemini/trustedFolders.json", ".gemini/extensions/a/b", ".gemini/policies/a.toml"],
    "opencode": [".config/opencode/opencode.json", ".config/opencode/AGENTS.md",
                 ".config/opencode/plugins/a.js", ".config/opencode/tools/a.ts"],
}
BOOKKEEPING = {
    "claude": [".claude/telemetry/a", ".claude.json"],
    "codex": [".codex/state_5.sqlite", ".codex/skills/.system/a/SKILL.md", ".codex/.tmp/a"],
    "gemini": [".gemini/installation_id", ".gemini/projects.json"],
    "opencode": [f"{DATA}/log/a", ".config/opencode/node_modules/a/b", "src/shop/.git/opencode"],
}


def writing(paths, text="new"):
    return "\n".join(f"mkdir -p {path.parent}; echo {shlex.quote(text)} >>{path}" for path in paths)


@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_sees_its_own_state_and_keys_and_no_others(project, agent):
    project.write_home(dict.fromkeys(sum(OWN.values(), OF_OTHER_PROJECTS), "telltale"))
    project.write_home({f"bin/{agent}": Program(
        "#!/bin/sh\ncd; grep -rl tell[t]ale .[a-z]*; env | sed -n 's/=tell[t]ale//p'\n")})
    project.env.update(dict.fromkeys(KEYS, "telltale"))
    seen = project.run([project.home / "bin" / agent], discard=True).out.split()
    assert set(seen) == {*OWN[agent], *(key for key in KEYS if agent in KEYS[key])}


def test_no_login_shows_with_the_whole_home(project):
    logins = [name for name in sum(OWN.values(), []) if "auth" in name or "cred" in name]
    project.write_home(dict.fromkeys([*logins, ".codex/config.toml"], "telltale"))
    assert project.run("cd; grep -rl telltale .", ro="~").out == "./.codex/config.toml\n"


@pytest.mark.parametrize("home", ["new", "used", "moved"])
@pytest.mark.parametrize("agent", AGENTS)
def test_settings_need_their_own_yes_and_bookkeeping_is_dropped(project, agent, home):
    project.git_init()
    places = {top: project.home / top for top in MOVED}
    if home == "moved":
        places = {top: project.scratch() for top in MOVED}
        project.env.update({MOVED[top]: str(places[top]) for top in MOVED})

    def located(names):
        split = (name.partition("/") for name in names)
        return [places.get(top, project.home / top) / rest for top, _, rest in split]

    settings = located(STEERING[agent])
    noise = located(name for name in BOOKKEEPING[agent] if home != "moved" or "/" in name)
    if home != "new":
        project.host(writing(settings + noise, "old"))
    result = project.run(writing(settings + noise), profile=agent)
    assert "dropped" not in result.err
    files = {change["path"] for change in project.status()["changes"] if change["type"] == "file"}
    assert files == project.flagged("sensitive") == set(map(str, settings))
    project.commit(status=123)
    project.commit(allow_sensitive=True)
    assert [path for path in settings + noise
            if path.exists() and path.read_text().endswith("new\n")] == settings


def test_an_agents_notes_on_the_project_need_no_yes(project):
    memory = project.home / ".claude/projects" / re.sub(r"\W|_", "-", str(project.cwd)) / "memory"
    notes, others = [memory / "MEMORY.md"], [memory / "run.sh", memory / "skills/a/SKILL.md"]
    project.run(f"{writing(notes + others)}; ln -s /etc/hosts {memory}/link.md", profile="claude")
    assert str(notes[0]) in project.changes()
    assert project.flagged("sensitive") == set(map(str, [*others, memory / "link.md"]))


COUNTER = '\n[tui.model_availability_nux]\n"gpt-6.1-sol" = 1\n'
INSTRUCTIONS = 'instructions = """\nBe brief.\n%s"""\n'


@pytest.mark.parametrize("before, after, needs_yes", [
    (None, "[tui]\nscreen_reader_detection_done = true\n" + COUNTER, False),
    (INSTRUCTIONS % "" + COUNTER, INSTRUCTIONS % "" + COUNTER.replace("= 1", "= 2"), False),
    ("", COUNTER + '[projects."/a"]\ntrust_level = "trusted"\n', True),
    ("", COUNTER + 'notify = ["sh"]\n', True),
    ('sandbox_mode = "read-only"\n', COUNTER + 'sandbox_mode = "read-only"\n', True),
    (COUNTER + "  [limits]\na = 1\n", COUNTER + "  [limits]\na = 2\n", True),
    (INSTRUCTIONS % "", INSTRUCTIONS % COUNTER, True),
])
def test_codexs_counters_need_no_yes(project, before, after, needs_yes):
    config = project.home / ".codex/config.toml"
    project.write_home({config.parent: None} if before is None else {config: before})
    project.run(f"cat >{config}", input=after, profile="codex")
    assert list(project.changes()) == [str(config)]
    assert bool(project.flagged("sensitive")) == needs_yes


def test_settings_that_are_links_into_the_workspace_stay_in_the_review(project):
    project.write({"codex/config.toml": "old\n", "codex/notes": "old\n"})
    project.write_home({".codex": Link(str(project.workspace / "codex"))})
    project.run("echo new | tee ~/.codex/config.toml ~/.codex/notes", profile="codex")
    assert project.changes() == {"codex/config.toml": "modified", "codex/notes": "modified"}
    assert project.flagged("sensitive") == {"codex/config.toml", "codex/notes"}


@pytest.mark.parametrize("agent, place", [("codex", ".codex/worktrees"),
                                          ("opencode", f"{DATA}/worktree")])
def test_work_in_an_agents_own_worktree_is_reviewed(project, agent, place):
    project.write_home({f"{place}/other/a": "1"})
    work = project.home / place / "new/cart.ts"
    project.run(writing([work]), profile=agent, commit=True)
    assert work.read_text() == "new\n"
    assert (project.home / place / "other/a").read_text() == "1"


def test_a_private_directory_shows_only_what_other_rules_put_there(project):
    project.write_home({".agent/settings": "old\n", ".agent/log": "old\n"})
    result = project.run("cd ~/.agent; ls; echo new | tee log >settings", private="~/.agent",
                         cow="~/.agent/settings", commit=True)
    assert result.out == "settings\n"
    assert trees.texts(trees.read(project.home / ".agent")) == {"settings": "new\n", "log": "old\n"}
    assert "not a directory" in project.run("true", private="~/.agent/log", status=125).err
    assert "--private " in project.run("true", private="~/absent", status=125).err


# codex

def rollout(cwd, *lines):
    header = {"type": "session_meta", "payload": {"cwd": str(cwd), "instructions": "x" * 20000}}
    return "\n".join([json.dumps(header, separators=(",", ":")), *lines, ""])


@pytest.fixture
def day(project):
    directory = project.home / ".codex/sessions/2026/01/02"
    trees.write(directory, {"rollout-ours.jsonl": rollout(project.workspace),
                            "rollout-below.jsonl": rollout(project.workspace / "docs"),
                            "rollout-similar.jsonl": rollout(f"{project.workspace}-2"),
                            "rollout-above.jsonl": rollout(project.workspace.parent),
                            "rollout-broken.jsonl": "{"})
    return directory


def test_codex_sees_only_this_workspaces_rollouts(project, day):
    with project.running(f"pause; ls {day}", profile="codex") as run:
        trees.write(day, {"rollout-meanwhile.jsonl": rollout("/other")})
    assert run.result.out.split() == ["rollout-below.jsonl", "rollout-ours.jsonl"]
    assert run.result.err == ""


@pytest.mark.parametrize("name", ['say "hi"', "back\\slash", "caf\u00e9"])
def test_a_rollout_is_found_whatever_its_workspace_is_called(project, day, name):
    project.cwd = project.scratch() / name
    project.cwd.mkdir()
    trees.write(day, {"rollout-odd.jsonl": rollout(project.cwd)})
    assert project.run(f"ls {day}", profile="codex").out == "rollout-odd.jsonl\n"


def test_only_this_workspaces_rollouts_are_saved(project, day):
    before = trees.texts(trees.read(day))
    ours, other = rollout(project.workspace), rollout(project.workspace / "../other")
    result = project.run(f"""cd {day}; echo more >>rollout-ours.jsonl; rm rollout-below.jsonl
                             printf %s '{ours}' | tee rollout-new.jsonl >rollout-similar.jsonl
                             printf %s '{other}' >rollout-planted.jsonl""",
                         profile="codex", discard=True)
    assert trees.texts(trees.read(day)) == before | {
        "rollout-ours.jsonl": ours + "more\n", "rollout-new.jsonl": ours}
    assert "rollout-planted.jsonl was not saved: it is not of this workspace" in result.err


def test_a_rollout_that_the_host_deleted_meanwhile_does_not_come_back(project, day):
    with project.running("pause", profile="codex"):
        (day / "rollout-ours.jsonl").unlink()
    assert not (day / "rollout-ours.jsonl").exists()


@pytest.mark.parametrize("throwaway", [False, True])
def test_a_resume_has_the_rollouts_as_they_are_now(project, day, throwaway):
    path = day / "rollout-ours.jsonl"
    project.run(f"echo first >>{path}", profile="codex", keep=True)
    project.host(f"echo host >>{path}")
    project.resume(f"echo second >>{path}", throwaway=throwaway)
    assert path.read_text() == rollout(project.workspace, "first", "host", "second")


def test_only_the_newest_rollouts_are_copied_where_they_are_large(project, day):
    os.truncate(day / "rollout-ours.jsonl", 65 << 20)
    os.utime(day / "rollout-below.jsonl", (1, 1))
    assert project.run(f"ls {day}", profile="codex", discard=True).out == "rollout-ours.jsonl\n"
    assert "below" in project.run(f"ls {day}", profile="codex", scratch="~/.codex/sessions").out


@pytest.mark.parametrize("place", [".codex/app-server-control/app-server-control.sock",
                                   ".codex/packages/a.sock", "../daemon/a.sock"])
def test_codex_cannot_reach_a_daemon_on_the_host(project, place):
    path = (project.home / place).resolve()
    path.parent.mkdir(parents=True)
    connect = ["perl", "-MIO::Socket::UNIX", "-e", "exit !IO::Socket::UNIX->new(shift)", path]
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.bind(str(path))
        daemon.listen()
        project.host(connect)
        project.run(connect, profile="codex", status=1)


# gemini

def test_gemini_keeps_the_real_host_name_also_where_it_joins_a_session(project):
    real = socket.gethostname() + "\n"
    assert project.run("uname -n", profile="gemini").out == real
    assert project.run("uname -n", keep=True).out == "ephemeral\n"
    assert project.resume("uname -n", profile="gemini").out == real


@pytest.mark.parametrize("registered", [True, False])
def test_gemini_sees_the_folder_of_this_project_and_not_that_of_its_namesake(project, registered):
    ours = {"shop-1/.project_root": str(project.workspace), "shop-1/chats/a.jsonl": "one\n"}
    folders = project.home / ".gemini/tmp"
    trees.write(folders, ours | {"shop/.project_root": "/other/shop", "shop/chats/b.jsonl": ""})
    project.write_home({".gemini/projects.json": json.dumps(
        {"projects": {str(project.workspace): "shop-1" if registered else "shop"}})})
    result = project.run(f"cd {folders}; ls; echo two >>shop-1/chats/a.jsonl", profile="gemini",
                         discard=True)
    assert result.out == "shop-1\n"
    assert (folders / "shop-1/chats/a.jsonl").read_text() == "one\ntwo\n"


@pytest.mark.parametrize("home", [{}, {".gemini/settings.json": "{}"}])
def test_geminis_memory_is_reviewed_beside_the_chats_that_are_saved(project, home):
    project.write_home(home)
    for text in "one\n", "one\none\n":
        project.run("cd ~/.gemini/tmp/*; mkdir -p chats memory; echo one | tee -a chats/a.jsonl "
                    "memory/MEMORY.md", profile="gemini")
        (folder,) = project.home.glob(".gemini/tmp/*")
        assert (folder / "chats/a.jsonl").read_text() == text
        assert f"{folder}/memory/MEMORY.md" in project.changes()
        project.commit()
        assert (folder / "memory/MEMORY.md").read_text() == text


def test_a_new_folder_of_geminis_cannot_be_marked_as_another_projects(project):
    result = project.run("cd ~/.gemini/tmp/*; cat .project_root; echo /other >.project_root",
                         profile="gemini", discard=True)
    assert result.out == str(project.workspace)
    assert list(project.home.glob(".gemini/tmp/*/.project_root")) == []


# opencode

def in_database(name, more=""):
    """Adds a conversation as opencode would, and prints all that the database has."""
    return f"""cd ~/{DATA}; sqlite3 $OPENCODE_DB "
        CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, time_updated);
        CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id); {more}
        INSERT INTO session (id, time_updated) VALUES ('{name}', $(date +%s%3N));
        INSERT INTO message (id, session_id) VALUES ('{name}1', '{name}');
        SELECT id FROM message ORDER BY id" """


def test_opencodes_databases_of_parallel_sessions_are_merged_into_the_workspaces(project):
    def run(name, more=""):
        return project.run(in_database(name, more), profile="opencode", discard=True).out.split()

    with project.running(in_database("a", "ALTER TABLE message ADD newer;") + "; pause",
                         profile="opencode", discard=True):
        assert run("b") == ["b1"]
    assert run("c", "UPDATE message SET newer = 1;") == ["a1", "b1", "c1"]
    project.cwd = project.scratch() / "shop"
    project.cwd.mkdir()
    assert run("d") == ["d1"]
    assert [stat.S_IMODE(path.stat().st_mode)
            for path in project.home.glob(f"{DATA}/ephemeral/*")] == [0o700, 0o700]


@pytest.mark.parametrize("harm", ["echo junk >$OPENCODE_DB", "mkfifo $OPENCODE_DB-wal"])
def test_a_database_that_opencode_damaged_is_not_saved(project, harm):
    project.run(in_database("a"), profile="opencode")
    assert "not saved" in project.run(f"cd ~/{DATA}; {harm}", profile="opencode").err
    assert project.run(in_database("b"), profile="opencode").out.split() == ["a1", "b1"]


def test_asking_for_the_policy_makes_no_directory(project):
    assert f"{DATA}/ephemeral/shop-" in project.ephemeral("policy", "opencode").out
    assert not (project.home / DATA).exists()


# Opt-in

@pytest.fixture
def ssh_agent(project):
    project.env["SSH_AUTH_SOCK"] = str(project.scratch() / "agent")
    project.background("ssh-agent", "-D", "-a", project.env["SSH_AUTH_SOCK"])
    project.host("mkdir -m 700 ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key")
    wait_until(lambda: project.host("ssh-add ~/.ssh/key", status=None).status == 0)


def test_the_ssh_agent_profile_signs_without_showing_the_key(project, ssh_agent):
    sign = "echo text | ssh-keygen -Y sign -n file -f ~/.ssh/key.pub"
    result = project.run(f"test ! -e ~/.ssh/key; {sign} >signature", profile="ssh-agent",
                         commit=True)
    assert "profile ssh-agent: the command can log in, push and sign as you" in result.err
    project.host("echo text | ssh-keygen -Y check-novalidate -n file -s signature")
    project.run(["ssh-add", "-l"], env="SSH_AUTH_SOCK", status=2)


@pytest.mark.parametrize("key", ["~/.ssh/key.pub", "~/.ssh/key"])
def test_commits_are_signed_under_the_ssh_agent_profile_or_the_run_says_why_not(
        project, ssh_agent, key):
    for name, value in {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": key,
                        "gpg.ssh.program": "/opt/manager/sign"}.items():
        project.git("config", "--global", name, value)
    commit = "git commit -q --allow-empty -m Work; git cat-file commit HEAD"
    run = project.run(commit, discard=True)
    assert "SIGNATURE" not in run.out and '"profile = ssh-agent" signs them' in run.err
    run = project.run(commit, discard=True, profile="ssh-agent")
    assert "SSH SIGNATURE" in run.out and "not signed" not in run.err
    project.write_home({".config/ephemeral/config": "no-signing = true\n"})
    assert "not signed" not in project.run(commit, discard=True).err


@pytest.mark.parametrize("profile, name, variables", [
    ("display", "wayland-1", {"WAYLAND_DISPLAY": "wayland-1"}), ("docker", "docker.sock", {})])
def test_a_profile_opens_its_socket_and_no_other(project, profile, name, variables):
    runtime = project.scratch()
    project.env.update(variables, XDG_RUNTIME_DIR=str(runtime))
    connect = ["python3", "-Ic", "import os, socket; socket.socket(1).connect("
               f"os.environ['XDG_RUNTIME_DIR'] + '/{name}'); print(*os.listdir('{runtime}'))"]
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as other:
        server.bind(str(runtime / name))
        server.listen()
        other.bind(str(runtime / "bus"))
        run = project.run(connect, profile=profile)
        assert run.out == f"{name}\n" and f"profile {profile}: the command can" in run.err
        project.run(connect, status=1)


@pytest.mark.parametrize("variables, context", [
    ({}, "rootless"), ({"DOCKER_CONTEXT": "other"}, "other"),
    ({"DOCKER_HOST": "unix:///absent"}, "none"), ({"DOCKER_CONFIG": "/absent"}, "none")])
def test_the_docker_profile_keeps_the_context_and_not_the_logins(project, variables, context):
    project.write_home({".docker/config.json": json.dumps(
        {"auths": {"example.org": {"auth": "made-up"}}, "currentContext": "rootless"})})
    project.env.update(variables)
    script = "test ! -e ~/.docker/config.json; echo ${DOCKER_CONTEXT-none}"
    assert project.run(script, profile="docker").out == f"{context}\n"


def test_the_display_profile_shows_the_key_to_x11(project):
    project.write_home({".Xauthority": "key"})
    project.run("test -s ~/.Xauthority", profile="display")
    project.run("test ! -s ~/.Xauthority", ro="~")


def test_the_gpu_profile_opens_the_devices_that_compute_and_not_the_screens(project):
    devices = ["dri/renderD128", "dxg", "kfd", "nvidia-caps/nvidia-cap1", "nvidia-uvm", "nvidia0",
               "nvidiactl"]
    others = ["dri/card0", "fb0", "kvm"]
    machines.move_into(project, machines.with_devices(project, *devices, *others))
    use = f"""cd /dev; for name in {" ".join(devices + others)}; do
                  if test -c $name; then head -c1 <>$name >&0; echo $name; fi
              done"""
    run = project.run(use, profile="gpu")
    assert run.out.split() == devices
    assert "profile gpu: the command can use your graphics cards" in run.err
    assert project.run(use).out == ""


def test_the_ide_profile_opens_the_port_of_this_terminals_editor(project):
    with socket.create_server(("127.0.0.1", 0)) as editor:
        port = editor.getsockname()[1]
        project.write_home({f".claude/ide/{port}.lock": "{}", ".claude/ide/1.lock": "{}"})
        script = ["bash", "-ec", f"ls ~/.claude/ide; : </dev/tcp/127.0.0.1/{port}"]
        assert project.run(script, profile=["claude", "ide"], status=2).out == ""
        project.env["CLAUDE_CODE_SSE_PORT"] = str(port)
        assert project.run(script, profile=["claude", "ide"]).out == f"{port}.lock\n"


def test_geminis_moved_policy_is_there_and_one_of_roots_is_said_not_to_apply(project):
    project.write_home({"site/settings.json": "{}", "site/system-defaults.json": "{}"})
    project.env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"] = f"{project.home}/site/settings.json"
    assert project.run('test -s "$GEMINI_CLI_SYSTEM_SETTINGS_PATH"; '
                       "test -s ~/site/system-defaults.json", profile="gemini").err == ""
    project.env["GEMINI_CLI_SYSTEM_SETTINGS_PATH"] = "/etc/os-release"
    assert "/etc/os-release does NOT apply inside" in project.run("true", profile="gemini").err


def test_claudes_long_tool_results_stay_with_their_transcript(project):
    folder = project.home / ".claude/projects" / re.sub("[^a-zA-Z0-9]", "-", str(project.cwd))
    project.run(f"mkdir -p {folder}/1/tool-results; cd {folder}; echo {{}} >1.jsonl; "
                "echo long >1/tool-results/a.txt", profile="claude", discard=True)
    assert project.run(f"cat {folder}/1/tool-results/a.txt", profile="claude").out == "long\n"
    assert (folder / "1/tool-results/a.txt").read_text() == "long\n"


def test_the_gh_profile_gives_the_token_and_no_command_gets_it_by_its_name(project):
    project.write_home({".config/gh/hosts.yml": "github.com:\n  oauth_token: made-up\n",
                        ".config/gh/config.yml": 'version: "1"\n'})
    result = project.run(["gh", "auth", "token"], profile="gh", net="none")
    assert result.out == "made-up\n"
    assert "profile gh: the command can read your GitHub token" in result.err
    project.env["GH_TOKEN"] = "made-up"
    assert project.run(["gh", "auth", "token"], net="none", status=1).out == ""


def test_a_workspace_cannot_opt_in_by_itself(project):
    project.write({".ephemeral.conf": "profile = gh\n"})
    project.env["GH_TOKEN"] = "made-up"
    assert project.run("echo ${GH_TOKEN-none}").out == "none\n"


@pytest.mark.parametrize("agent", AGENTS)
def test_a_profiles_hosts_do_not_change_the_mode(project, agent):
    assert ["net", "public", "default"] in map(str.split, project.verb(
        "policy", profile=agent).out.splitlines())


@pytest.mark.parametrize("profile", PROFILES, ids=lambda path: path.stem)
def test_a_built_in_profile_is_a_valid_config(project, profile):
    """The build takes its keys and values as they are, so only this checks them."""
    project.write_home({".config/ephemeral/config": "[profile copy]\n" + profile.read_text()})
    assert project.verb("policy").err == ""
