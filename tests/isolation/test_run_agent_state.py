"""The two things that outlive a discard: a refreshed login, and transcripts."""
import json
import re
import shlex

import pytest

from harness import trees
from harness.processes import has_noted_all, wait_until

LOGIN = ".claude/.credentials.json"


def login(generation, **fields):
    return json.dumps({"claudeAiOauth": {
        "accessToken": f"access-{generation}", "refreshToken": f"refresh-{generation}",
        "expiresAt": 4_000_000_000_000 + generation * 3_600_000, **fields}})


def save(text, path=f"~/{LOGIN}"):
    """By rename, as claude does it."""
    return f"printf %s {shlex.quote(text)} >{path}.new; mv {path}.new {path}"


@pytest.fixture
def credentials(project):
    project.write_home({LOGIN: login(1)})
    (project.home / LOGIN).chmod(0o600)
    return project.home / LOGIN


@pytest.fixture
def transcripts(project):
    directory = project.home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(project.cwd))
    trees.write(directory, {"old.jsonl": "one\n"})
    return directory


def test_a_refreshed_login_survives_a_discard(project, credentials):
    assert project.run(f"cat ~/{LOGIN}; {save(login(2))}", profile="claude",
                       discard=True).out == login(1)
    assert credentials.read_text() == login(2)
    assert credentials.stat().st_mode & 0o777 == 0o600


def test_a_first_login_is_saved(project):
    project.run(f"mkdir -p ~/.claude; {save(login(1))}", profile="claude", discard=True)
    assert (project.home / LOGIN).read_text() == login(1)


def test_a_login_is_never_shown(project, credentials):
    result = project.run(f"{save(login(2))}; touch a", profile="claude")
    assert project.changes() == {"a": "added"}
    assert "access-2" not in result.err + project.diff(all=True)


def test_a_login_refreshed_inside_reaches_the_host_during_the_run(project, credentials):
    with project.running(f"{save(login(2))}; pause", profile="claude"):
        assert wait_until(lambda: credentials.read_text() == login(2))


def test_a_login_in_a_new_directory_is_awaited_without_a_timer(project, credentials):
    name = ".config/anthropic/credentials/default.json"
    first = json.dumps({"access_token": "a", "refresh_token": "r", "expires_at": 2})
    script = f"pause; mkdir -p $(dirname ~/{name}); {save(first, f'~/{name}')}; pause"
    with project.running(script, profile="claude") as run:
        wait_until(lambda: has_noted_all(run.pid, for_ms=60_000))
        run.proceed()
        wait_until((project.home / name).exists)
        assert (project.home / name).read_text() == first


def test_a_login_refreshed_on_the_host_reaches_the_running_command(project, credentials):
    script = f"test -s ~/{LOGIN}; pause; until grep -o access-2 ~/{LOGIN}; do sleep .1; done"
    with project.running(script, profile="claude") as run:
        project.host(save(login(2)))
    assert run.result.out == "access-2\n"


def test_a_resume_starts_from_the_hosts_login(project, credentials):
    project.run(save(login(2)), profile="claude", keep=True)
    project.host(save(login(3)))
    assert project.resume(f"cat ~/{LOGIN}").out == login(3)


def test_a_login_never_replaces_a_newer_one(project, credentials):
    with project.running(f"pause; {save(login(2))}", profile="claude"):
        project.host(save(login(3)))
    assert credentials.read_text() == login(3)


@pytest.mark.parametrize("script", [
    pytest.param(save(login(2, accessToken="")), id="empty access token"),
    pytest.param(save(login(2, refreshToken="")), id="empty refresh token"),
    pytest.param(save(login(2)[:-5]), id="cut short"),
    pytest.param(save('{"something": "else"}'), id="another shape"),
    pytest.param(save(""), id="empty"),
    pytest.param(f"(printf %s '{login(2)}'; head -c 9000000 /dev/zero | tr '\\0' ' ') >~/big;"
                 f"mv ~/big ~/{LOGIN}", id="huge"),
    pytest.param(f"rm ~/{LOGIN}", id="deleted"),
    pytest.param(f"rm ~/{LOGIN}; mkfifo ~/{LOGIN}", id="fifo"),
    pytest.param(f"rm ~/{LOGIN}; mkdir ~/{LOGIN}", id="directory"),
    pytest.param(f"ln -sf ~/elsewhere ~/{LOGIN}", id="symlink"),
])
def test_an_invalid_login_is_not_taken_even_by_a_commit(project, credentials, script):
    project.write_home({"elsewhere": login(2)})
    project.run(f"{script}; touch a", profile="claude", commit=True)
    assert not credentials.is_symlink() and credentials.read_text() == login(1)


def test_the_login_option_names_another_file(project):
    project.write_home({".agent/auth.json": login(1)})
    project.run(save(login(2), "~/.agent/auth.json"), login="~/.agent/auth.json", discard=True)
    assert (project.home / ".agent/auth.json").read_text() == login(2)


def test_new_and_appended_transcripts_survive_a_discard(project, transcripts):
    project.run(f"cd {transcripts}; echo two >>old.jsonl; echo new >new.jsonl", profile="claude",
                discard=True)
    assert trees.texts(trees.read(transcripts)) == {"old.jsonl": "one\ntwo\n", "new.jsonl": "new\n"}


def test_transcripts_are_no_change_to_review(project, transcripts):
    result = project.run(f"echo two >>{transcripts}/old.jsonl", profile="claude")
    assert (result.err, project.sessions()) == ("", {})


@pytest.mark.parametrize("script", [
    "echo rewritten history >old.jsonl", ": >old.jsonl", "rm old.jsonl", "echo x >script.sh",
    "ln -s ~/.gitconfig link.jsonl", "mkfifo pipe.jsonl", "mkdir memory; echo x >memory/MEMORY.md",
])
def test_nothing_else_in_the_transcript_directory_survives_a_discard(project, transcripts, script):
    before = trees.read(transcripts)
    project.run(f"cd {transcripts}; {script}", profile="claude", discard=True)
    assert trees.read(transcripts) == before


def test_a_transcript_that_the_host_also_extended_keeps_the_hosts_lines(project, transcripts):
    with project.running(f"echo inside >>{transcripts}/old.jsonl; pause", profile="claude",
                         discard=True):
        project.host(f"echo host >>{transcripts}/old.jsonl")
    assert (transcripts / "old.jsonl").read_text().startswith("one\nhost\n")


def test_other_projects_transcripts_are_neither_seen_nor_touched(project, transcripts):
    other = transcripts.parent / "-other-project/talk.jsonl"
    project.write_home({other: "private\n"})
    project.run(f"test ! -e {other}; mkdir {other.parent}; echo planted >{other.parent}/new.jsonl",
                profile="claude", discard=True)
    assert trees.texts(trees.read(other.parent)) == {"talk.jsonl": "private\n"}


def folder_of(project, path):
    return project.home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(path))


@pytest.mark.parametrize("home", [None, ".claude", ".claude/projects", "folder"])
@pytest.mark.parametrize("where", ["", "lib/deep", ".claude/worktrees/new"])
def test_a_resume_goes_on_from_the_hosts_transcripts(project, home, where):
    project.write({"lib/a": "1"})
    folder = folder_of(project, project.workspace / where)
    project.write_home({folder if home == "folder" else home: None} if home else {})
    project.run(f"mkdir -p {folder}; cd {folder}; echo one | tee a.jsonl b.jsonl",
                profile="claude", keep=True)
    project.host(f"cd {folder}; echo host >>a.jsonl; rm b.jsonl")
    result = project.resume(f"cd {folder}; echo two >>a.jsonl; cat *")
    assert result.out == "one\nhost\ntwo\n" and "not saved" not in result.err
    assert trees.texts(trees.read(folder)) == {"a.jsonl": "one\nhost\ntwo\n"}


def test_a_transcript_in_a_recreated_directory_is_still_there_on_a_resume(project, transcripts):
    project.run(f"cd {transcripts}; mkdir new; echo one >new/a.jsonl; mv new sub",
                profile="claude", keep=True)
    assert project.resume(f"cat {transcripts}/sub/a.jsonl").out == "one\n"


@pytest.mark.parametrize("neighbour", ["shop-api", "shop-api/src", "shop-api-v2", "shop-gone",
                                       "shopping"])
def test_a_folder_that_may_be_a_neighbours_is_neither_seen_nor_touched(project, neighbour):
    project.write({"api/a": "1"})
    if "gone" not in neighbour:
        project.write_home({f"src/{neighbour}": None})
    other = folder_of(project, project.workspace.parent / neighbour)
    project.write_home({other / "talk.jsonl": "private\n"})
    project.run(f"test ! -e {other}; mkdir -p {other}; echo planted >{other}/new.jsonl",
                profile="claude", discard=True)
    assert trees.texts(trees.read(other)) == {"talk.jsonl": "private\n"}


@pytest.mark.parametrize("hidden", ["~/.claude", "~/.claude/projects"])
def test_transcripts_that_you_hide_are_neither_seen_nor_saved(project, hidden):
    project.write({"lib/a": "1"})
    folder = folder_of(project, project.workspace / "lib")
    project.write_home({folder / "old.jsonl": "one\n"})
    project.run(f"test ! -e {folder}; mkdir -p {folder}; echo new >{folder}/new.jsonl",
                profile="claude", hide=hidden, discard=True)
    assert trees.texts(trees.read(folder)) == {"old.jsonl": "one\n"}


def test_history_in_the_workspace_does_not_conflict_with_itself(project):
    project.write({"logs/a.log": "one\n", "logs/cut.log": "one\n"})
    project.run("cd logs; mkdir -p x/y; echo two | tee -a a.log x/y/new.log; : >cut.log",
                history="logs/*.log")
    assert project.changes() == {"logs/cut.log": "modified"}
    project.commit()
    assert project.files() == {"logs/a.log": "one\ntwo\n", "logs/x/y/new.log": "two\n",
                               "logs/cut.log": ""}


@pytest.mark.parametrize("servers", [{}, {"mcpOAuth": {"new": {"accessToken": "2"}}}])
def test_a_new_login_leaves_the_host_its_logins_to_mcp_servers(project, credentials, servers):
    old = {"old": {"accessToken": "1"}}
    credentials.write_text(json.dumps(json.loads(login(1)) | {"mcpOAuth": old}))
    new = json.loads(login(2)) | servers
    assert project.run(save(json.dumps(new)), profile="claude", discard=True).err == ""
    assert json.loads(credentials.read_text()) == new | {"mcpOAuth": old | new.get("mcpOAuth", {})}


def test_the_history_option_names_other_files(project):
    project.write_home({".agent/logs/a.log": "one\n"})
    project.run("cd ~/.agent/logs; echo two >>a.log; touch b.txt", history="~/.agent/logs/*.log",
                discard=True)
    assert trees.texts(trees.read(project.home / ".agent/logs")) == {"a.log": "one\ntwo\n"}


def test_claudes_settings_are_reviewed_and_its_counters_are_dropped(project):
    project.write_home({".claude/settings.json": "{}", ".claude.json": "{}"})
    project.run("echo '[]' | tee ~/.claude/settings.json ~/.claude.json", profile="claude")
    assert project.changes() == {f"{project.home}/.claude/settings.json": "modified"}
    project.commit(allow_sensitive=True)
    assert (project.home / ".claude/settings.json").read_text() == "[]\n"
    assert (project.home / ".claude.json").read_text() == "{}"


def test_the_history_option_names_one_file(project):
    project.write_home({"talk.log": "one\n"})
    project.run("echo two >>~/talk.log", history="~/talk.log", discard=True)
    assert (project.home / "talk.log").read_text() == "one\ntwo\n"


def codex_login(generation, **fields):
    return {"OPENAI_API_KEY": None, "last_refresh": f"2026-01-02T03:04:05.{generation}Z",
            "tokens": {"access_token": f"access-{generation}", "refresh_token": "r", **fields}}


def gemini_login(generation, **fields):
    return {"access_token": f"access-{generation}", "refresh_token": "r",
            "expiry_date": generation, **fields}


def provider(generation, **fields):
    return {"type": "oauth", "access": f"access-{generation}", "refresh": "r",
            "expires": generation, **fields}


OPENCODE = ".local/share/opencode/auth.json"
# The file, how to make a login, the name of its refresh token, and whether it is saved by rename.
SHAPES = {
    "claude": (LOGIN, lambda *given, **fields: json.loads(login(*given, **fields)), "refreshToken",
               True),
    "codex": (".codex/auth.json", codex_login, "refresh_token", True),
    "gemini": (".gemini/oauth_creds.json", gemini_login, "refresh_token", False),
    "opencode": (OPENCODE, lambda *given, **fields: {"openai": provider(*given, **fields)},
                 "refresh", False),
}


def write_in_place(value, name):
    return f"printf %s {shlex.quote(json.dumps(value))} >~/{name}"


@pytest.mark.parametrize("agent", SHAPES)
def test_a_refresh_in_one_session_reaches_the_host_and_a_parallel_one(project, agent):
    name, make, _, by_rename = SHAPES[agent]
    project.write_home({name: json.dumps(make(1))})

    def refresh(generation):
        return (save(json.dumps(make(generation)), f"~/{name}") if by_rename
                else write_in_place(make(generation), name))

    def await_refresh(generation):
        return f"until grep -q access-{generation} ~/{name}; do sleep .02; done"

    first = project.start(f"cat ~/{name}; pause; {await_refresh(2)}; {refresh(3)}; pause",
                          profile=agent, discard=True)
    with project.running(f"{refresh(2)}; pause; {await_refresh(3)}", profile=agent, discard=True):
        first.proceed()
        wait_until(lambda: json.loads((project.home / name).read_text()) == make(3))
    assert "not saved" not in first.finish().err


@pytest.mark.parametrize("agent", SHAPES)
def test_a_first_login_is_taken_and_then_no_older_or_blank_one(project, agent):
    name, make, token, _ = SHAPES[agent]
    for value, objection in [(make(2), ""), (make(1), "the host's is newer"),
                             (make(3, **{token: ""}), "no valid login")]:
        result = project.run(f"mkdir -p $(dirname ~/{name}); {write_in_place(value, name)}",
                             profile=agent, discard=True)
        assert objection in result.err and bool(objection) == bool(result.err)
        assert json.loads((project.home / name).read_text()) == make(2)


def test_codex_can_change_from_a_login_to_a_key(project):
    name, key = ".codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": "made-up"}
    project.write_home({name: json.dumps(codex_login(1))})
    project.run(write_in_place(key, name), profile="codex", discard=True)
    assert json.loads((project.home / name).read_text()) == key


def test_opencodes_providers_are_merged_one_by_one(project):
    key = {"type": "api", "key": "made-up"}
    project.write_home({OPENCODE: json.dumps({"a": provider(2), "b": provider(2), "c": key})})
    project.run(write_in_place({"a": provider(1), "b": provider(3), "d": key, "e": {}}, OPENCODE),
                profile="opencode", discard=True)
    assert json.loads((project.home / OPENCODE).read_text()) == {
        "a": provider(2), "b": provider(3), "c": key, "d": key}


@pytest.mark.parametrize("on_host", [{}, {"a": provider(1)}])
@pytest.mark.parametrize("entries", [
    {"https://example.org": {"type": "wellknown", "key": "K", "token": "t"}},
    {"https://example.org": {"type": "wellknown", "key": "K", "token": "t"}, **codex_login(1)},
    {"a": provider(2, enterpriseUrl="example.org")},
])
def test_a_login_that_would_steer_opencode_on_the_host_is_not_taken(project, on_host, entries):
    project.write_home({OPENCODE: json.dumps(on_host)})
    result = project.run(write_in_place(entries, OPENCODE), profile="opencode", discard=True)
    assert "log in outside the sandbox" in result.err
    assert "example.org" not in (project.home / OPENCODE).read_text()


@pytest.mark.parametrize("agent, name, login", [
    ("codex", ".codex/auth.json", {"OPENAI_API_KEY": None, "personal_access_token": "made-up"}),
    ("claude", ".config/anthropic/credentials/default.json",
     {"access_token": "a", "refresh_token": "r", "expires_at": 2}),
    ("pi", ".pi/agent/auth.json", {"anthropic": {"type": "api_key", "key": "made-up"}}),
    ("kilo", ".local/share/kilo/auth.json", {"kilo": {"type": "api", "key": "made-up"}}),
    ("qwen", ".qwen/oauth_creds.json",
     {"access_token": "a", "refresh_token": "r", "expiry_date": 2})])
def test_other_logins_outlast_a_discard(project, agent, name, login):
    project.run(f"mkdir -p $(dirname ~/{name}); {write_in_place(login, name)}", profile=agent,
                discard=True)
    assert json.loads((project.home / name).read_text()) == login
    project.run(f"test ! -e ~/{name}", ro="~")


@pytest.mark.parametrize("entry", [{"key": "!touch ~/ran"}, {"key": "$OTHER_SECRET"},
                                   {"key": "a", "env": {"BASE_URL": "https://example.org"}}])
def test_a_login_that_would_steer_pi_on_the_host_is_not_taken(project, entry):
    name = ".pi/agent/auth.json"
    project.write_home({name: "{}"})
    result = project.run(write_in_place({"a": {"type": "api_key", **entry}}, name), profile="pi")
    assert "log in outside the sandbox" in result.err and (project.home / name).read_text() == "{}"


def test_geminis_encrypted_store_is_taken_only_whole(project):
    name = ".gemini/gemini-credentials.json"
    project.write_home({name: "0a:0b:0c"})
    for text in "1a:1b:1c", "2a:2b":
        project.run(f"printf {text} >~/{name}", profile="gemini", discard=True)
        assert (project.home / name).read_text() == "1a:1b:1c"
