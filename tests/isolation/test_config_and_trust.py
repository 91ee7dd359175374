"""The user's config, a workspace's .ephemeral.conf and its trust, env files, and `policy`."""
import hashlib
import json
import os
import re
import socket

import pytest

from harness import trees
from harness.places import in_namespace
from harness.trees import Link, Program

CONF = ".ephemeral.conf"
SECRET = "made-up-3f9a7c"
SEES_NOTES = "cat ~/notes/a 2>/dev/null || echo unseen"


@pytest.fixture(autouse=True)
def notes(project):
    project.write_home({"notes/a": "private\n"})
    return project.home / "notes"


def configure(project, text):
    trees.write(project.config, {"config": text})


def policy(project, *words):
    """Maps each (key, subject) that `policy` prints to its origin."""
    rows = (re.split(r"  +", line.strip(), 2)
            for line in project.ephemeral("policy", *words).out.splitlines() if line[0] == " ")
    return {(key, subject): origin for key, subject, origin in rows}


def value_of(rows, key):
    return [subject for other, subject in rows if other == key]


def variables(project, *words):
    out = project.ephemeral(*words, "--", "env", "-0").out
    return dict(entry.split("=", 1) for entry in out.split("\0") if entry)


def stored_with(project, text):
    return [name for name, content in trees.texts(trees.read(project.state)).items()
            if text in content]


# The user's config

def test_sections_apply_to_their_command_and_their_workspace(project):
    configure(project, "env = TOP=1\n[profile env]\nenv = OWN=1\n[profile other]\nenv = OTHER=1\n"
              "[workspace ~/src]\nenv = TOP=2\n[workspace ~/src/sh]\nenv = WRONG=1\n")
    found = variables(project)
    assert [found.get(name) for name in ("TOP", "OWN", "OTHER", "WRONG")] == ["2", "1", None, None]
    assert variables(project, "--profile", "other", "--env", "TOP=3").items() >= {
        ("OTHER", "1"), ("TOP", "3")}


def test_a_section_fits_a_long_workspace_path_with_odd_characters(project):
    project.cwd = project.home / ("d" * 200) / ("e" * 200) / "a [b] #c"
    project.cwd.mkdir(parents=True)
    configure(project, f'\ufeff  [Workspace "{project.cwd}/"]\r\n\tRO = "~/notes"\r\n')
    assert project.run(SEES_NOTES).out == "private\n"


@pytest.mark.parametrize("text, complaint", [
    ("hdie = x", 'unknown key "hdie"\n  did you mean "hide"?'),
    ("envfile = x", 'did you mean "env-file"?'),
    ("ro ~/notes", "expected KEY = VALUE"),
    ("hide = \u201cx\u201d", "quotes must be"),
    ("hide = *.pem", "patterns and lists are not expanded"),
    ("hide = a, b", "patterns and lists are not expanded"),
    ("hide = ~tess/x", "only before a slash"),
    ("[workspace ~/src/*]", "is a pattern"),
    ("commit = true", "only be given on the command line"),
])
def test_a_line_that_cannot_mean_what_it_says_is_named(project, text, complaint):
    configure(project, f"# mine\n{text}\n")
    err = project.run("true", status=125).err
    assert f"{project.config}/config:2: " in err and complaint in err


def test_a_config_that_links_to_nothing_is_not_taken_for_an_empty_one(project):
    configure(project, Link("../../dotfiles/moved"))
    assert "leads nowhere" in project.run("true", status=125).err


@pytest.mark.parametrize("key", ["ro", "scratch", "rw"])
def test_a_link_in_the_workspace_does_not_lead_a_configured_rule_elsewhere(project, notes, key):
    configure(project, f"{key} = node_modules\n")
    project.write({"node_modules": Link(notes)})
    result = project.run(SEES_NOTES)
    assert result.out == "unseen\n" and "through a link in the workspace" in result.err


# .ephemeral.conf

def test_the_workspaces_file_narrows_without_trust(project):
    configure(project, "ro = ~/notes\n")
    project.write({CONF: "hide = .env\nhide = ~/notes\nro = vendor\nnet = none\n",
                   ".env": SECRET, "vendor/a": ""})
    result = project.run(f"test ! -e .env; ! touch vendor/b 2>/dev/null; {SEES_NOTES}; "
                         "tail -n +3 /proc/net/dev | grep -o ' lo:'; readlink /proc/self/ns/net")
    assert result.out.startswith("unseen\n lo:\n") and result.err == ""
    assert os.readlink("/proc/self/ns/net") not in result.out


WIDENING = ["ro = ~/notes", "ro = ../../notes", "ro = out", "cow = ~/notes", "rw = dir",
            "scratch = dir", "history = dir/*", "login = dir/a", "env = TOKEN", "env = PATH=/srv",
            "env-file = dir/a", "profile = claude", "hostname = laptop", "net = host",
            "timeout = 2h", "max-disk = 0", "adopt = true", "no-rename-helper = true",
            "max-memory = 2G", "max-memory = none", "max-cpus = 3", "max-cpus = none",
            "sudo = true",
            "hide = $TOKEN", "hide = .git/refs", "ro = .git/index", "[profile sh]\nro = ~/notes"]


def test_no_untrusted_line_changes_the_policy_unless_it_narrows(project, notes):
    configure(project, "net = none\ntimeout = 1h\nmax-disk = 1G\nmax-memory = 1G\nmax-cpus = 2\n")
    project.git_init({"dir/a": "A=1\n", "out": Link(notes)})
    project.env["TOKEN"] = SECRET
    without = project.ephemeral("policy", "sh").out
    for line in WIDENING:
        project.write({CONF: line})
        result = project.ephemeral("policy", "sh")
        assert result.out == without, line
        assert "is not trusted" in result.err and "ephemeral trust" in result.err, line


def test_a_limit_applies_only_if_it_is_tighter_and_a_flag_has_the_last_word(project):
    configure(project, "[workspace ~/src/shop]\ntimeout = 1h\nmax-procs = 50\n")
    project.write({CONF: "timeout = 1ms\nmax-procs = 51\n"})
    assert "max-procs (line 2)" in project.run("exec sleep 600", status=124).err
    rows = policy(project, "--timeout", "2h")
    assert (value_of(rows, "timeout"), value_of(rows, "max-procs")) == (["2h"], ["50"])


@pytest.mark.parametrize("users, wished, chosen", [
    ("", "allow", "allow"),
    ("net = public", "allow", "allow"),
    ("net = none", "allow", "none"),
    ("[profile sh]\nnet = none", "public", "none"),
    ("allow-host = a.example", "public", "allow"),
    ("allow-host = a.example", "host", "allow"),
    ("[workspace ~/src]\nnet = host", "none", "none"),
])
def test_the_network_can_only_get_narrower(project, users, wished, chosen):
    configure(project, users)
    project.write({CONF: f"net = {wished}\nallow-host = b.example\nhost-port = 5432\n"})
    rows = policy(project, "sh")
    assert value_of(rows, "net") == [chosen]
    assert not rows.keys() & {("allow-host", "b.example"), ("host-port", "5432")}


@pytest.mark.parametrize("trusted", [False, True])
def test_ro_makes_no_exception_to_a_hide(project, trusted):
    configure(project, "hide = keys\n")
    project.write({CONF: "ro = keys\nro = keys/a\nhostname = box\n", "keys/a": SECRET})
    if trusted:
        project.verb("trust")
    assert "a rule hides it" in project.run("test ! -e keys/a").err


def test_a_rule_that_cannot_narrow_says_so(project):
    project.write({CONF: "ro = .\n"})
    assert f"{CONF}:1: ro {project.workspace} is passed over" in project.run("true").err


def test_a_read_only_part_of_the_workspace_steers_no_rule(project, notes):
    project.write_home({"tools/bin/tool": Program("#!/bin/sh\n")})
    project.write({CONF: "ro = bin\n", "bin/tool": Link(project.home / "tools/bin/tool")})
    assert not [path for path in value_of(policy(project, "bin/tool"), "ro") if "tools" in path]


def test_a_read_only_part_of_a_workspace_under_opt_lets_no_socket_through(project):
    opt = project.scratch()
    trees.write(opt, {f"app/{CONF}": "ro = run\n", "app/run": None})
    connect = "import socket; print(socket.socket(socket.AF_UNIX).connect_ex('run/s') == 0)"
    inside = in_namespace("--mount", f"mount --bind {opt} /opt; cd /opt/app")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(opt / "app/run/s"))
        server.listen()
        assert project.host([*inside, "python3", "-c", connect]).out == "True\n"
        assert project.host([*inside, project.program, "python3", "-c", connect]).out == "False\n"


def test_the_workspace_cannot_hide_the_agents_own_settings(project):
    project.write_home({".claude/settings.json": '{"permissions": {}}'})
    project.write({CONF: "hide = ~/.claude\nhide = ~/.claude/settings.json\n"})
    result = project.run("cat ~/.claude/settings.json", profile="claude")
    assert "permissions" in result.out and result.err.count("agent's own settings") == 2


@pytest.mark.parametrize("line", ["commit = true", "discard = true", "allow-sensitive = true",
                                  "live = true", "undo-age = 0", "state-dir = /tmp/x",
                                  "quiet = true", "[workspace ~/src]\nro = x"])
def test_the_workspace_never_decides_how_a_session_ends_or_is_kept(project, line):
    project.write({CONF: line})
    assert f"{project.workspace / CONF}:" in project.run("touch a", status=125).err
    project.verb("trust", status=125)


@pytest.mark.parametrize("make, complaint", [
    (f"ln -s ~/notes/a {CONF}", "not a regular file"),
    (f"ln -s nowhere {CONF}", "not a regular file"),
    (f"mkfifo {CONF}", "not a regular file"),
    (f"mkdir {CONF}", "not a regular file"),
    (f"truncate -s 100G {CONF}", "larger than 32 KiB"),
    (f"touch {CONF}; chmod 0 {CONF}", "Permission denied"),
])
def test_an_odd_file_stops_a_run_and_no_other_verb(project, make, complaint):
    project.run("touch a")
    project.host(make)
    for words in (["true"], ["trust"]):
        err = project.ephemeral(*words, status=125).err
        assert complaint in err and "private" not in err
    project.commit()
    assert (project.workspace / "a").exists()


def test_trust_holds_for_these_bytes_in_this_workspace(project):
    project.write({CONF: "ro = ~/notes\n"})
    assert project.run(SEES_NOTES).out == "unseen\n"
    assert "ro = ~/notes" in project.verb("trust", dry_run=True).out
    assert project.run(SEES_NOTES).out == "unseen\n"

    assert "ro = ~/notes" in project.verb("trust").out
    result = project.run(SEES_NOTES)
    assert (result.out, result.err) == ("private\n", "")

    project.write_home({f"src/clone/{CONF}": "ro = ~/notes\n"})
    assert project.run(SEES_NOTES, workspace=project.home / "src/clone").out == "unseen\n"

    project.write({CONF: "ro = ~/notes\n\n"})
    result = project.run(SEES_NOTES)
    assert result.out == "unseen\n" and "has changed since you trusted it" in result.err


def test_trust_can_be_taken_back(project):
    project.write({CONF: "ro = ~/notes\n"})
    project.verb("trust")
    project.verb("trust", revoke=True)
    assert project.run(SEES_NOTES).out == "unseen\n"


def test_the_users_own_settings_outrank_a_trusted_file(project):
    configure(project, "env = A=user\nhide = ~/notes\n[workspace ~/src/shop]\nenv = B=user\n")
    project.write({CONF: "env = A=project\nenv = B=project\nro = ~/notes\n"})
    project.verb("trust")
    assert project.run(f"echo $A $B; {SEES_NOTES}").out == "project user\nunseen\n"


def test_a_terminal_is_asked_and_approves_the_bytes_that_it_was_shown(project):
    project.write({CONF: "# \x1b[2J\nrw = a\x1b[2K\u202e" + " " * 200 + "b\nhide = c\n"})
    terminal = project.terminal("trust")
    screen = terminal.answer("[y]es  [n]o ?", "n")
    assert r"rw = a\x1b[2K\u{202e}\x20" in screen.replace("202E", "202e")
    assert b"\x1b[2" not in terminal.raw
    terminal.wait(123)
    assert "is not trusted" in project.run("true").err

    terminal = project.terminal("trust")
    terminal.expect_last("[y]es  [n]o ?")
    project.write({CONF: "ro = ~/notes\n"})
    terminal.send("y")
    terminal.wait()
    assert project.run(SEES_NOTES).out == "unseen\n"


def test_a_sessions_edit_of_the_file_counts_only_after_its_own_yes_and_a_new_trust(project):
    project.write({CONF: "hide = .env\nhostname = box\n", ".env": SECRET})
    project.verb("trust")
    project.run(f"echo 'ro = ~/notes' >{CONF}")
    assert project.resume(f"test ! -e .env; {SEES_NOTES}").out == "unseen\n"
    project.commit(status=123)
    project.commit(allow_sensitive=True)
    assert project.run(SEES_NOTES).out == "unseen\n"


def test_a_live_run_cannot_edit_the_file(project):
    project.write({CONF: "hide = .env\n"})
    project.run(f"touch a; ! (: >{CONF}); ! rm {CONF}; ! mv a {CONF}", live=True)
    assert project.files() == {CONF: "hide = .env\n", "a": ""}


def approval(project):
    """The store's entry for the workspace's file, as docs/formats.md describes it."""
    digest = hashlib.sha256((project.workspace / CONF).read_bytes()).hexdigest()
    name = hashlib.sha256(bytes(project.workspace)).hexdigest()
    return project.config / "trusted" / name, f"ephemeral trust 1\n{digest}\n{project.workspace}\n"


def test_the_store_has_a_version_and_a_newer_one_is_left_alone(project):
    project.write({CONF: "ro = ~/notes\n"})
    project.verb("trust")
    path, text = approval(project)
    assert path.read_text() == text
    path.write_text(text.replace("trust 1", "trust 2"))
    assert project.run(SEES_NOTES).out == "unseen\n"
    assert "newer ephemeral" in project.verb("trust", status=125).err
    assert "trust 2" in path.read_text()


@pytest.mark.parametrize("rule, exists, status", [
    ("rw", False, 125), ("rw", True, 1), ("cow", False, 123), ("cow", True, 123)])
def test_a_session_cannot_write_the_store(project, rule, exists, status):
    project.write({CONF: "ro = ~/notes\n"})
    (project.config if exists else project.config.parent).mkdir(exist_ok=True)
    path, text = approval(project)
    project.run(f"mkdir -p {path.parent} && printf '{text}' >{path}", status=status, commit=True,
                allow_sensitive=True, **{rule: project.config.parent})
    assert not path.exists()
    assert project.run(SEES_NOTES).out == "unseen\n"


def test_a_store_that_links_into_the_workspace_approves_nothing(project):
    project.write({CONF: "ro = ~/notes\n"})
    path, text = approval(project)
    project.write({f"store/{path.name}": text})
    trees.write(project.config, {"trusted": Link(project.workspace / "store")})
    assert project.run(SEES_NOTES).out == "unseen\n"
    assert "no link" in project.verb("trust", status=125).err


# Env files

def test_an_env_file_sets_what_a_shell_would_read_from_it(project):
    project.write_home({"shop.env": "# key\nexport A=1 # why\nB='two \"$words\"'\n\n  C=a#b=\n"
                        'D="line\nand \\"line\\" \\$5"\nE=\nF=~/ca.pem\n'})
    script = '. ~/shop.env; printf "%s\\0" "$A" "$B" "$C" "$D" "$E" "$F"'
    found = variables(project, "--env-file", "~/shop.env")
    assert [found[name] for name in "ABCDEF"] == project.host(script).out.split("\0")[:-1]


def test_each_workspace_gets_its_own_key_also_on_a_resume(project):
    project.env["ANTHROPIC_API_KEY"] = "everywhere"
    project.write_home({"shop.env": "ANTHROPIC_API_KEY=shop\n", "src/blog": None,
                        "blog.env": "ANTHROPIC_API_KEY=blog\n"})
    configure(project, "profile = claude\n[workspace ~/src/shop]\nenv-file = ~/shop.env\n")
    script = "echo $ANTHROPIC_API_KEY"
    assert project.run(script, name="shop", keep=True).out == "shop\n"
    project.cwd = project.home / "src/blog"
    assert project.run(script).out == "everywhere\n"
    assert project.run(script, name="blog", keep=True, env_file="../../blog.env").out == "blog\n"

    project.cwd = project.root
    project.write_home({"shop.env": "ANTHROPIC_API_KEY=new\n"})
    assert project.resume(script, "shop", keep=True).out == "new\n"
    assert project.resume(script, "blog", keep=True).out == "blog\n"


def test_a_secret_is_in_no_record_report_archive_or_output(project):
    project.write_home({"shop.env": f"A={SECRET}\n"})
    configure(project, f"env = B={SECRET}\n")
    options = {"env_file": "~/shop.env", "env": f"C={SECRET}", "report": project.root / "report",
               "export": project.root / "out.tar"}
    with project.running('test "$A$B" = "$C$C"; touch a; pause', **options) as run:
        project.ephemeral("exec", "--", "sh", "-c", 'test "$A" = "$C" && test -n "$A"')
        assert stored_with(project, "shop.env") and not stored_with(project, SECRET)
    assert not stored_with(project, SECRET)
    assert SECRET.encode() not in (project.root / "out.tar").read_bytes()
    report = (project.root / "report").read_text()
    assert json.loads(report)["changes"]
    shown = project.ephemeral("policy", "--env-file", "~/shop.env", "--env", f"C={SECRET}")
    assert SECRET not in report + run.result.err + project.summary(json=True) + shown.out


def test_a_pipe_serves_once_and_a_resume_says_what_it_lacks(project):
    script = "ephemeral --keep --env-file <(echo A=piped) sh -c 'echo $A'"
    assert project.host(["bash", "-c", script]).out == "piped\n"
    result = project.resume("echo ${A-unset}", keep=True)
    assert result.out == "unset\n" and "was a pipe" in result.err

    project.write_home({"a.env": "A=file"})
    assert "pipe" not in project.resume("true", keep=True, env_file="~/a.env").err
    (project.home / "a.env").unlink()
    assert "a.env is gone" in project.resume("true", keep=True).err


def test_a_bad_env_file_is_named_by_its_line_and_never_quoted(project):
    project.write_home({"a.env": f"A=1\n{SECRET}\n"})
    err = project.run("true", env_file="~/a.env", status=125).err
    assert "a.env:2: expected NAME=VALUE" in err and SECRET not in err


@pytest.mark.parametrize("make, complaint", [
    ("true", "No such file"),
    ("mkfifo .env", "not a regular file"),
    ("echo A=1 >~/other.env; ln -s ~/other.env .env", "a link in the workspace"),
])
def test_a_configured_env_file_must_be_a_file_of_its_own(project, make, complaint):
    configure(project, "env-file = .env\n")
    project.host(make)
    err = project.run("true", status=125).err
    assert "config:1: " in err and complaint in err


def test_an_env_file_in_the_workspace_changes_no_rule(project, notes):
    path = f"{notes}:/usr/bin:/bin"
    project.write_home({"src/shop/.env": f"PATH={path}\n", "mine.env": f"PATH={path}\n"})
    script = f"echo $PATH; {SEES_NOTES}"
    assert project.run(script, env_file=".env").out == f"{path}\nunseen\n"
    assert project.run(script, env_file="~/mine.env").out == f"{path}\nprivate\n"


def test_an_env_file_in_the_workspace_does_not_choose_the_proxys_upstream(project):
    text = "HTTPS_PROXY=http://127.0.0.1:not-a-port\n"
    project.write_home({"src/shop/.env": text, "mine.env": text})
    project.run("true", net="allow", env_file=".env")
    assert "HTTPS_PROXY" in project.run("true", net="allow", env_file="~/mine.env", status=125).err


# ephemeral policy

def test_policy_names_the_origin_of_each_line_and_runs_nothing(project):
    configure(project, "ro = ~/notes\n[profile touch]\nenv-file = ~/a.env\n"
              "history = ~/logs/*.log\n")
    project.write_home({"a.env": "\nKEY=1\n"})
    project.write({CONF: "\nnet = none\nhide = a\x1bb\n"})
    before = trees.read(project.home)
    rows = policy(project, "--env", "X=1", "--max-procs=9", "touch", "--ro", "made")
    assert rows.items() >= {
        (("cow", "~/src/shop"), "the workspace"),
        (("ro", "~/notes"), "~/.config/ephemeral/config:1"),
        (("history", "~/logs/*.log"), "~/.config/ephemeral/config:4"),
        (("hide", r"~/src/shop/a\x1bb"), f"~/src/shop/{CONF}:3 (absent)"),
        (("env", "KEY"), "~/a.env:2"),
        (("env", "X"), "command line"),
        (("net", "none"), f"~/src/shop/{CONF}:2"),
        (("profile", "touch"), "the command's name"),
        (("hostname", "ephemeral"), "default"),
        (("max-procs", "9"), "command line"),
    }
    assert re.fullmatch(r"profile default:\d+", rows["ro", "/usr"])
    assert trees.read(project.home) == before


def test_policy_shows_the_network_rules_that_are_in_force(project):
    configure(project, "[profile sh]\nallow-host = a.example\npublish = 3000\n")
    assert not value_of(policy(project, "--net", "host", "sh"), "allow-host")
    assert policy(project, "--allow-host", "*.b.example:8443", "sh").items() >= {
        (("net", "allow"), "command line"),
        (("allow-host", "*.b.example:8443"), "command line"),
        (("allow-host", "a.example"), "~/.config/ephemeral/config:2"),
        (("publish", "3000"), "~/.config/ephemeral/config:3"),
    }


def test_policy_says_what_a_run_then_gets(project):
    project.env["ANTHROPIC_API_KEY"] = SECRET
    words = ["--profile", "claude", "--scratch", "~/notes", "--net", "allow"]
    rows = policy(project, "--all", *words, "env")
    assert value_of(rows, "env") == sorted(variables(project, *words, "--keep", "--name", "s"))
    record = json.loads((project.state / "sessions/s/record.json").read_text())
    ruled = {(rule[0], rule[1].replace(str(project.home), "~", 1))
             for rule in record["layout"]["rules"]}
    assert ruled == {row for row in rows if row[1][0] in "~/" and row[0] != "history"}


def test_an_import_needs_no_env_file(project):
    archive = project.scratch() / "work.tar"
    project.run("touch new", export=archive, discard=True)
    project.write_home({".config/ephemeral/config": "env-file = ~/absent.env\n"})
    project.ephemeral("import", archive)
    assert project.changes() == {"new": "added"}
    assert "absent.env" in project.resume("true", status=125).err


def test_a_built_in_profiles_section_in_other_letters_is_not_passed_over(project):
    project.write_home({".config/ephemeral/config": "[Profile Claude]\nhide = .env\n"})
    assert "config:2: write [profile claude]" in project.run("true", profile="claude",
                                                             status=125).err
    project.run("true")
