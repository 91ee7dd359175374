"""Lifecycle hooks, and the ready-made ones in hooks/."""
import json
import os

import pytest

from harness import trees
from harness.places import SOURCE
from harness.trees import Link, Program

EVENTS = ("pre-run", "post-run", "pre-commit", "post-commit", "post-discard")
# In two parts, so that this file passes a search for secrets itself.
TOKEN = "ghp_" + "a1B2" * 9


def add_hook(project, event, script, name="hook"):
    trees.write(project.config, {f"hooks/{event}.d/{name}": Program(f"#!/bin/sh\n{script}\n")})


def enable(project, event, name):
    trees.write(project.config, {f"hooks/{event}.d/{name}": Link(SOURCE / "hooks" / name)})


def logged(project):
    log = project.home / "log"
    return log.read_text().splitlines() if log.exists() else []


def commit_first_hunk(project):
    """In the review of one file: leave all, go to the first hunk, take it and commit."""
    review = project.tmux("review")
    review.expect("taking 1 of 1")
    review.send("a] c")
    review.expect("(1 in part)?")
    review.send("y")
    review.wait()


def test_each_event_comes_at_its_time(project):
    for event in EVENTS:
        add_hook(project, event, 'echo "$EPHEMERAL_EVENT" $(find ? -prune 2>/dev/null) >>~/log')
    project.run("touch a", commit=True)
    project.run("touch b", discard=True)
    project.run("touch c", keep=True)
    project.discard()
    assert logged(project) == ["pre-run", "post-run", "pre-commit", "post-commit a",
                               *["pre-run a", "post-run a", "post-discard a"] * 2]


def test_hooks_run_in_name_order_and_only_executables_do(project):
    for name in ("20-b", "10-a", "30-c", "10-a~", ".hidden"):
        add_hook(project, "post-run", f"echo {name} >>~/log", name)
    trees.write(project.config, {"hooks/post-run.d/README": "no", "hooks/post-run.d/dir": None})
    assert project.run("true").err == ""
    assert logged(project) == ["10-a", "20-b", "30-c"]


def test_a_hook_gets_the_session_and_the_status_and_may_call_diff(project):
    state = project.scratch() / "state"
    add_hook(project, "pre-commit", """cat >~/status
             "$EPHEMERAL" diff "$EPHEMERAL_SESSION" >~/patch
             echo "$EPHEMERAL_SESSION $EPHEMERAL_WORKSPACE $EPHEMERAL_EXIT_STATUS $PWD" >~/log""")
    project.run("echo 1 >a; exit 3", keep=True, name="otter", state_dir=state, status=3)
    status, patch = project.status(state_dir=state), project.diff(state_dir=state)
    project.commit(state_dir=state)
    assert logged(project) == [f"otter {project.workspace} 3 {project.workspace}"]
    assert json.loads((project.home / "status").read_text())["changes"] == status["changes"]
    assert (project.home / "patch").read_text() == patch


def test_every_hook_gets_all_of_the_status_however_little_another_read(project):
    add_hook(project, "post-run", "head -c 1 >/dev/null", "1")
    add_hook(project, "post-run", "cat >~/status", "2")
    project.run("seq 2000 | xargs touch", keep=True)
    assert len(json.loads((project.home / "status").read_text())["changes"]) == 2000


def test_a_hook_runs_outside_as_the_user_and_keeps_off_standard_output(project):
    add_hook(project, "post-run", "readlink /proc/self/ns/user")
    result = project.run("echo own; touch a", keep=True)
    assert result.out == "own\n" and os.readlink("/proc/self/ns/user") in result.err


def test_a_failing_pre_run_hook_keeps_the_command_from_running(project):
    add_hook(project, "pre-run", "exit 1", "1-no")
    add_hook(project, "pre-run", "echo ran >>~/log", "2-later")
    result = project.run("echo ran", status=123)
    assert result.out == "" and "1-no" in result.err
    assert logged(project) == [] and project.sessions() == {}


@pytest.mark.parametrize("hook", [
    Program("#!/bin/sh\nexit 7\n"), Program("#!/bin/sh\nkill -9 $$\n"),
    Program("#!/no/such/shell\n"), Link("missing")])
def test_a_failing_pre_commit_hook_refuses_and_keeps_the_session(project, hook):
    trees.write(project.config, {"hooks/pre-commit.d/guard": hook})
    assert "guard" in project.run("touch a", commit=True, name="otter", status=123).err
    assert project.files() == {} and project.sessions() == {"otter": "kept"}


def test_a_failing_post_hook_is_mentioned_and_stops_nothing(project):
    add_hook(project, "post-commit", "exit 1", "1-broken")
    add_hook(project, "post-commit", "echo ran >>~/log", "2-later")
    assert "1-broken exited 1" in project.run("touch a", commit=True).err
    assert project.files() == {"a": ""} and logged(project) == ["ran"]


def test_a_dry_run_runs_no_post_commit_hook(project):
    add_hook(project, "post-commit", "echo ran >>~/log")
    project.run("touch a", keep=True)
    project.commit(dry_run=True)
    assert logged(project) == []


@pytest.mark.parametrize("way", ["config directory", "link", "link through"])
def test_a_hook_never_comes_from_the_workspace(project, way):
    script = Program("#!/bin/sh\necho ran >>~/log\n")
    project.write({"ephemeral/hooks/post-run.d/x": script, "hop": Link(project.home / "outside")})
    project.write_home({"outside": script})
    if way == "config directory":
        project.env["XDG_CONFIG_HOME"] = str(project.workspace)
    else:
        target = "ephemeral/hooks/post-run.d/x" if way == "link" else "hop"
        trees.write(project.config, {"hooks/post-run.d/x": Link(project.workspace / target)})
    assert "a session can write to it" in project.run("touch a", keep=True).err
    assert logged(project) == []


def test_a_hook_finds_no_program_in_the_workspace(project):
    project.env["PATH"] = f"{project.workspace}/bin:.::{project.env['PATH']}"
    add_hook(project, "post-commit", "date +host >>~/log")
    project.run("mkdir bin; printf '#!/bin/sh\\necho agent' | tee date >bin/date; "
                "chmod +x date bin/*", commit=True, allow_sensitive=True)
    assert logged(project) == ["host"]


def test_refuse_secrets_names_the_line_but_not_the_secret(project):
    enable(project, "pre-commit", "refuse-secrets")
    project.write({"é \"x\".py": "one\ntwo\n"})
    project.run(f"echo '++ key = {TOKEN}' | tee -a é*; echo fine >other", keep=True)
    said = project.commit(status=123).err
    assert '"x".py:3 looks like a GitHub token' in said and TOKEN not in said
    project.commit(paths=["other"])
    project.commit(paths=["é \"x\".py"], status=123)


def test_refuse_secrets_passes_what_was_there_or_is_ignored(project):
    enable(project, "pre-commit", "refuse-secrets")
    project.git_init({".gitignore": ".env\n", "old": f"{TOKEN}\n", "moved": f"{TOKEN} too\n"})
    project.run(f"echo more >>old; mv moved new; echo {TOKEN} >.env", commit=True)
    assert set(project.files()) == {".gitignore", "old", "new", ".env"}


def test_refuse_secrets_passes_when_the_hunk_with_the_secret_is_left(project):
    enable(project, "pre-commit", "refuse-secrets")
    project.write({"a": "line\n" * 20})
    project.run(f"sed -i '1i first' a; echo {TOKEN} >>a", keep=True)
    commit_first_hunk(project)
    assert project.read("a") == "first\n" + "line\n" * 20
    project.commit(status=123)


@pytest.mark.parametrize("script, status", [
    ("echo 2 >LICENSE", 123), ("mv LICENSE COPYING", 123), ("rm -r db", 123),
    ("touch db/migrations/2", 123), ("mkdir k; touch k/a.pem", 123), ("echo x >>~/.bashrc", 123),
    ("touch db/LICENSE db/migrations.txt a.pem.txt", 0)])
def test_protect_paths(project, script, status):
    enable(project, "pre-commit", "protect-paths")
    trees.write(project.config,
                {"protected-paths": "# mine\n/LICENSE\ndb/migrations/\n*.pem\n~/.bashrc"})
    project.write({"LICENSE": "1\n", "db/migrations/1": "1\n"})
    said = project.run(script, commit=True, allow_sensitive=True, status=status).err
    assert ("is protected by" in said) == (status == 123)


def test_protect_paths_lets_the_rest_be_committed(project):
    enable(project, "pre-commit", "protect-paths")
    project.run("touch a.pem b", keep=True)
    assert "cannot read" in project.commit(paths=["b"], status=123).err
    trees.write(project.config, {"protected-paths": "*.pem\n"})
    project.commit(paths=["b"])
    assert project.files() == {"b": ""}


def test_run_check_decides_on_the_sessions_files_and_changes_nothing(project):
    enable(project, "pre-commit", "run-check")
    trees.write(project.config, {"checks": "~/other = false\n"
                                           "~/src/* = touch litter; grep good a && rm a\n"})
    project.run("echo bad >a", keep=True)
    assert "run-check: " in project.commit(status=123).err
    assert project.changes() == {"a": "added"}
    project.resume("echo good >a", keep=True)
    assert "good" in project.commit().err
    assert project.files() == {"a": "good\n"}


def test_run_check_sees_the_moment_that_is_committed(project):
    enable(project, "pre-commit", "run-check")
    later = project.config / "hooks/pre-commit.d/a-write-first"
    later.write_text('#!/bin/sh\n"$EPHEMERAL" exec -- sh -c "echo later >a"\n')
    later.chmod(0o755)
    project.env["EPHEMERAL_CHECK"] = "grep good a && test ! -e left && touch litter"
    with project.running("echo good >a; touch left; pause"):
        project.commit(status=123)
        project.ephemeral("exec", "--", "sh", "-c", "echo good >a")
        project.commit(paths=["a"])
    assert project.files() == {"a": "good\n"}
    assert project.changes() == {"a": "modified", "left": "added"}


@pytest.mark.parametrize("in_worktree", [False, True])
def test_run_check_works_on_a_live_session_and_changes_nothing(project, in_worktree):
    enable(project, "pre-commit", "run-check")
    project.git_init()
    if in_worktree:
        project.git("worktree", "add", "-q", "../other")
        project.cwd = project.workspace.parent / "other"
    project.write_home({"notes/old": ""})
    project.run("echo bad >a; echo new >~/notes/new", live=True, cow=project.home / "notes")
    project.env["EPHEMERAL_CHECK"] = "git add a && git commit -qm Check a && grep good a && rm a"
    assert "exited 1" in project.commit(status=123).err
    (project.cwd / "a").write_text("good\n")
    project.commit()
    assert (project.home / "notes/new").exists() and (project.cwd / "a").exists()
    assert project.git_log() == ["First"]


def test_run_check_sees_only_what_a_partial_commit_takes(project):
    enable(project, "pre-commit", "run-check")
    project.write({"edited": "old\n", "gone/x": "old\n", "moved": "m\n", "kind": "file\n"})
    project.run("""echo new >edited; rm -r gone kind; mv moved there; mkdir d kind
                   echo new | tee kind/x d/taken d/left""", keep=True)
    project.env["EPHEMERAL_CHECK"] = "grep -r --exclude-dir=.git . | sort | sed s/^/saw:/"
    said = project.commit(paths=["d/taken"]).err
    on_host = project.host(project.env["EPHEMERAL_CHECK"]).out.splitlines()
    assert [line for line in said.splitlines() if line.startswith("saw:")] == on_host
    assert "saw:d/taken:new" in on_host and "saw:edited:old" in on_host


def test_run_check_sees_only_the_hunks_that_are_taken(project):
    enable(project, "pre-commit", "run-check")
    project.env["EPHEMERAL_CHECK"] = "grep good a && ! grep bad a"
    project.write({"a": "line\n" * 20})
    project.run("sed -i '1i good' a; echo bad >>a", keep=True)
    commit_first_hunk(project)
    assert project.read("a") == "good\n" + "line\n" * 20


def test_notify_tells_the_desktop_or_else_rings(project):
    enable(project, "post-run", "notify")
    project.write_home(
        {"bin/notify-send": Program('#!/bin/sh\necho "$3/$4" >>~/log\n[ -z "$FAIL" ]')})
    project.env["PATH"] = f"{project.home}/bin:{project.env['PATH']}"
    project.run("touch a .envrc", keep=True, name="otter")
    assert logged(project) == ["sh is done/otter in shop: 2 files changed, 1 sensitive"]
    project.env["FAIL"] = "1"
    terminal = project.terminal("--discard", "false")
    terminal.wait(1)
    assert b"\033]9;false exited 1: " in terminal.raw


def test_audit_log_records_what_was_run_and_what_was_committed(project):
    for event in EVENTS:
        enable(project, event, "audit-log")
    project.git_init({".gitignore": "*.o\n"})
    project.run("touch a b x.o", keep=True, name="otter")
    project.commit(paths=["a"])
    project.discard()
    log = project.state / "audit.log"
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    assert [(entry["event"], [change["path"] for change in entry["changes"]],
             entry["other_changes"]) for entry in entries] == [
        ("pre-run", [], 0), ("post-run", ["a", "b"], 1), ("pre-commit", ["a"], 0),
        ("post-commit", ["a"], 0), ("post-discard", ["b"], 1)]
    assert {entry["session"] for entry in entries} == {"otter"}
    assert entries[0]["command"][-1] == "touch a b x.o" and log.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("script, said", [
    ("echo $T >k; git add k; git commit -qm One; rm k", "k:1 in "),
    ("echo $T >k; git add k; rm k", "k:1 in the index"),
    ("echo $T >k; git stash -qu -- k", "k:1 in "),
    ("git commit -q --allow-empty -m One -m $T", "the message in "),
    ("echo $T >.env; git add -f .env; git commit -qm One", ".env:1 in "),
    ("printf '\\0%s' $T >k", "k has what looks like"),
    ("echo $T | iconv -t UTF-16 >k; git add k; git commit -qm One; rm k", "k in "),
    ("(head -c 34000000 /dev/zero | tr '\\0' ' '; echo $T) >k", "k has what looks like"),
    ("""mkdir c; echo '*' >c/.gitignore; echo $T >c/k
        echo 'Signature: 8a477f597d28d172789f06886806bc55' >c/CACHEDIR.TAG""", "c/k has what")])
def test_refuse_secrets_searches_git_and_what_no_patch_shows(project, script, said):
    enable(project, "pre-commit", "refuse-secrets")
    project.git_init({".gitignore": ".env\n"})
    project.run(f"T={TOKEN}; {script}", keep=True)
    refusal = project.commit(status=123).err
    assert f"refuse-secrets: {said}" in refusal and TOKEN not in refusal
    project.discard()
    project.run(f"T=harmless; {script}", commit=True)


@pytest.mark.parametrize("text", [
    "\ufeffkeys\r\n", '"keys"', "'keys/'", "keys  # private", "\tkeys\t", "./keys", "**/keys/**",
    "# it's private\nkeys/a\\ b", '"keys/a b" # one', "~/src/shop/keys", "{workspace}/keys", "~"])
def test_protect_paths_reads_a_line_as_it_was_meant(project, text):
    enable(project, "pre-commit", "protect-paths")
    project.write_home({".config/ephemeral/protected-paths":
                        text.replace("{workspace}", str(project.workspace))})
    refusal = project.run("mkdir keys; touch 'keys/a b'", commit=True, status=123).err
    assert "keys/a b is protected by" in refusal


def test_protect_paths_sees_what_only_a_commit_has(project):
    enable(project, "pre-commit", "protect-paths")
    project.write_home({".config/ephemeral/protected-paths": "*.pem\n"})
    script = "touch a.pem; git add a.pem; git commit -qm One; rm a.pem"
    assert "a.pem is protected" in project.run(script, commit=True, status=123).err


@pytest.mark.parametrize("name, line", [
    *(("protected-paths", line) for line in (
        '"keys', "*.pem *.key", "keys,", "!keys", "; keys", "$HOME/keys", "keys\\old", "../keys",
        "*.{pem,key}", "\u201ckeys\u201d", "keys\u200b", "- keys")),
    *(("checks", line) for line in (
        "shop = false", "~/src/shop = # false", "$HOME/src/shop = false", "~/src/shop false",
        "~/src/shop # mine = false", "~/a, ~/src/shop = false"))])
def test_a_line_that_is_not_understood_is_refused_by_its_number(project, name, line):
    enable(project, "pre-commit", "run-check" if name == "checks" else "protect-paths")
    project.write_home({f".config/ephemeral/{name}": f"# first\n{line}\n"})
    assert f"{name}:2: " in project.run("touch a", commit=True, status=123).err


@pytest.mark.parametrize("text", ["\ufeff~/src/shop = false\r\n", '"~/src/shop" = false # why',
                                  "~/src/shop/=false", "*/shop/ = false"])
def test_run_check_reads_a_line_as_it_was_meant(project, text):
    enable(project, "pre-commit", "run-check")
    project.write_home({".config/ephemeral/checks": text})
    assert "exited 1" in project.run("touch a", commit=True, status=123).err


@pytest.mark.parametrize("hook, name", [("run-check", "checks"),
                                        ("protect-paths", "protected-paths")])
def test_a_list_in_utf16_is_refused(project, hook, name):
    enable(project, "pre-commit", hook)
    (project.config / name).write_text("* = false\n", "utf-16")
    assert "is not in UTF-8" in project.run("touch a", commit=True, status=123).err
