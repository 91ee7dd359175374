"""The local services that the user names or allows, and the command's own servers on the host."""
import json
import re
import shutil
import sys

import pytest

from harness.internet import LOOPBACK, OWN, PRIVATE, PUBLIC, Internet, read_all
from harness.processes import has_noted_all, wait_until
from harness.terminal import PROMPT

LOCAL = "http://127.0.0.1:7000"


@pytest.fixture
def internet(project):
    return project.owning(Internet(project))


def probe(project, *targets, **options):
    """The targets, each HOST/PORT, to which a run can connect."""
    script = 'for target; do (: <"/dev/tcp/$target") 2>/dev/null && echo $target; done; true'
    return project.run(["bash", "-c", script, "-", *targets], quiet=True, **options).out.split()


# What the user has named

def mcp(url=LOCAL):
    return {"mcpServers": {"own": {"type": "http", "url": url}}}


NAMED = {
    "base URL": ("claude", {"ANTHROPIC_BASE_URL": "http://localhost:7000/"}, {}),
    "any address": ("codex", {"OPENAI_BASE_URL": "http://0.0.0.0:7000/v1"}, {}),
    "settings' variable": ("claude", {}, {
        ".claude/settings.json": json.dumps({"env": {"ANTHROPIC_BASE_URL": LOCAL}})}),
    "claude's server": ("claude", {}, {".claude.json": json.dumps(mcp())}),
    "codex's server": ("codex", {}, {".codex/config.toml": f'[mcp_servers.a]\nurl = "{LOCAL}"\n'}),
    "gemini's server": ("gemini", {}, {
        ".gemini/settings.json": json.dumps({"mcpServers": {"a": {"httpUrl": LOCAL}}})}),
    "opencode's server": ("opencode", {}, {
        ".config/opencode/opencode.jsonc": f'// mine\n{{"mcp": {{"a": {{"url": "{LOCAL}"}}}}}}'}),
    "npm": ("default", {}, {".npmrc": f"\ufeff@corp:registry={LOCAL}/\r\n"}),
    "yarn": ("default", {}, {".yarnrc": f'registry "{LOCAL}"\n'}),
    "pip": ("default", {}, {".config/pip/pip.conf": "[global]\nextra-index-url =\n"
                            "  https://a.example/\n  http://me:pw@localhost:7000/simple\n"}),
    "uv": ("default", {"UV_INDEX": f"corp={LOCAL}/simple"}, {}),
    "go": ("default", {"GOPROXY": f"https://a.example,{LOCAL}|direct"}, {}),
    "cargo": ("default", {}, {
        ".cargo/config.toml": f'[registries.corp]\nindex = "sparse+{LOCAL}/"\n'}),
    "maven": ("default", {}, {".m2/settings.xml": f"<mirror>\n<url>{LOCAL}</url></mirror>"}),
    "git's rewrite": ("default", {}, {".config/git/config": f'[url "{LOCAL}/"]\ninsteadOf = c:\n'}),
}


@pytest.mark.parametrize("profile, variables, files", NAMED.values(), ids=NAMED)
def test_what_the_user_has_named_needs_no_flag(project, internet, profile, variables, files):
    for port in 7000, 7001:
        internet.listen(port, LOOPBACK)
    project.env.update(variables)
    project.write_home(files)
    assert probe(project, "localhost/7000", "localhost/7001", profile=profile) == ["localhost/7000"]
    source = next(iter(variables or files))
    assert re.search(rf"open +\S+:7000 +.*{re.escape(source)}",
                     project.verb("policy", profile=profile).out)


@pytest.mark.parametrize("files", [
    {".npmrc": f"# registry={LOCAL}\nproxy={LOCAL}\nregistry=https://a.example # not {LOCAL}\n"},
    {".m2/settings.xml": f"<!-- <url>{LOCAL}</url> -->"},
    {".claude.json": json.dumps({"projects": {"/elsewhere": mcp()}})},
    {".claude.json": json.dumps({"mcpServers": {"a": {"env": {"NOTEBOOK_URL": LOCAL}}}})},
    {".codex/config.toml": f'[mcp_servers.a]\nurl = "{LOCAL}"\n'},
    {".npmrc": "registry=http://localhost:5432"}])
def test_a_mere_mention_opens_nothing(project, internet, files):
    for port in 7000, 5432:
        internet.listen(port, LOOPBACK)
    project.write_home(files)
    assert probe(project, "localhost/7000", "localhost/5432", profile="claude") == []


@pytest.mark.parametrize("url, address, port", [
    ("git@intranet.example:shop.git", PRIVATE, 22),
    ("ssh://git@self.example:2222/a", OWN, 2222),
    ("https://me:pw@intranet.example/a", PRIVATE, 443),
    ("http://loop.example:7000/a", LOOPBACK, 7000)])
def test_a_remote_is_open_for_that_host_and_port(project, internet, url, address, port):
    name = re.search(r"\w+\.example", url)[0]
    for number in port, 7001:
        internet.listen(number, address)
    project.git("remote", "add", "origin", url)
    assert probe(project, f"{name}/{port}", f"{name}/7001") == [f"{name}/{port}"]


def test_a_remote_that_the_agent_adds_opens_nothing_without_a_yes(project, internet):
    internet.listen(7000, LOOPBACK)
    project.run(f"git remote add mine {LOCAL}/x")
    assert project.resume(["bash", "-c", ": </dev/tcp/localhost/7000"], status=1)
    project.commit(status=123)


def test_a_list_opens_the_agents_model_and_nothing_else_that_is_named(project, internet):
    for port in 7000, 7001:
        internet.listen(port, LOOPBACK)
    project.env.update(ANTHROPIC_BASE_URL=LOCAL, GOPROXY="http://localhost:7001")
    targets = ["localhost/7000", "localhost/7001"]
    assert probe(project, *targets, profile="claude", allow_host="a.example") == targets[:1]
    assert probe(project, *targets, profile="claude", net="none") == []


@pytest.mark.parametrize("name, text", [
    (".mcp.json", json.dumps(mcp())), (".npmrc", f"registry={LOCAL}\n"),
    (".claude/settings.json", json.dumps({"env": {"ANTHROPIC_BASE_URL": LOCAL}})),
    (".mcp.json", json.dumps(mcp(f"${{OWN_URL:-{LOCAL}}}/mcp"))),
    (".gitmodules", f'[submodule "a"]\n\turl = {LOCAL}/a\n')])
def test_what_comes_with_a_clone_needs_trust(project, internet, name, text):
    for port in 7000, 7001:
        internet.listen(port, LOOPBACK)

    def is_open():
        return probe(project, "localhost/7000", "localhost/7001", profile="claude")

    project.write({name: text})
    assert is_open() == []
    assert f"{name}, until: ephemeral trust" in project.verb("policy", profile="claude").out
    assert f"127.0.0.1:7000  ({name})" in project.verb("trust", dry_run=True).out
    assert is_open() == []
    project.verb("trust")
    assert is_open() == ["localhost/7000"]
    project.write({name: text.replace("7000", "7001")})
    assert is_open() == []
    project.write({name: text})
    project.verb("trust", revoke=True)
    assert is_open() == []


# ephemeral allow

def test_a_real_redis_survives_and_is_usable_once_it_is_allowed(project, internet):
    """Redis's checker is its server under another name."""
    server = project.scratch() / "redis-server"
    server.symlink_to(shutil.which("redis-check-rdb"))
    project.background(*internet.enter, server, "--bind", LOOPBACK, "--save", "", "--logfile",
                       "/dev/null", "--dir", server.parent)
    redis = [*internet.enter, "redis-cli"]
    wait_until(lambda: project.host([*redis, "set", "cart", "full"], status=None).out == "OK\n")
    run = project.start("redis-cli flushall || true; pause; redis-cli get cart")
    assert re.search(r"denied +localhost:6379 +--host-port 6379", project.summary())
    project.ephemeral("allow", "localhost:6379")
    assert run.finish().out == "full\n"
    assert project.run("redis-cli flushall", status=1)
    assert project.host([*redis, "get", "cart"]).out == "full\n"


@pytest.mark.parametrize("net, word, target, address", [
    ("public", "7000", "localhost/7000", LOOPBACK),
    ("public", "Intranet.example:7000", "intranet.example/7000", PRIVATE),
    ("public", "10.0.0.0/8:7000", f"{PRIVATE}/7000", PRIVATE),
    ("allow", "shop.example:7000", "shop.example/7000", PUBLIC)])
def test_allow_holds_for_one_session_and_changes_no_mode(project, internet, net, word, target,
                                                         address):
    internet.listen(7000, address)
    internet.listen(7001)
    attempt = f"bash -c '(: </dev/tcp/{target})' 2>/dev/null && echo open || echo closed"
    public = f"bash -c ': </dev/tcp/{PUBLIC}/7001' 2>/dev/null && echo public || echo allow"
    run = project.start(f"{attempt}; pause; {attempt}; {public}; pause; {attempt}", net=net,
                        keep=True, name="work")
    project.ephemeral("allow", "work", word)
    run.proceed()
    project.ephemeral("allow", word, "--revoke")
    assert run.finish().out.split() == ["closed", "open", net, "closed"]
    assert "admitted since" not in project.summary()
    project.ephemeral("allow", word)
    assert project.resume(attempt, keep=True).out == "open\n"
    assert probe(project, target, net=net) == []


def test_allow_always_holds_for_the_workspace_from_then_on(project, internet):
    internet.listen(5432, LOOPBACK)
    sandboxes = [internet.sandbox(), internet.sandbox()]
    project.ephemeral("allow", "localhost:5432", "--always")
    assert all(sandbox.reaches(5432) for sandbox in sandboxes)
    assert probe(project, "localhost/5432") and not probe(project, "localhost/5432", net="none")
    assert re.search(r"open +localhost:5432 +ephemeral allow", project.verb("policy").out)
    assert not probe(project, "localhost/5432", workspace=project.scratch())
    project.ephemeral("allow", "localhost:5432", "--always", "--revoke")
    assert not sandboxes[0].reaches(5432) and not probe(project, "localhost/5432")


def test_the_command_cannot_allow_anything_itself(project, internet):
    internet.listen(5432, LOOPBACK)
    script = "ephemeral allow --always 5432 || :; ephemeral allow $EPHEMERAL_SESSION 5432 || :"
    project.run(f"{script}; ! bash -c ': </dev/tcp/localhost/5432'", commit=True)
    assert not probe(project, "localhost/5432")


@pytest.mark.parametrize("words, complaint", [
    ("", "name the host"), ("localhost", "name a port"), ("work", "neither a dot nor a port"),
    ("https://a.example/", "without a scheme"), ("a.example:0", "is not a host"),
    ("other a.example", "no session 'other'"), ("a.example --revoke", "was not allowed"),
    ("work a.example b.example", "unexpected argument")])
def test_a_bad_allow_changes_nothing(project, words, complaint):
    project.run("true", keep=True, name="work")
    assert complaint in project.ephemeral("allow", *words.split(), status=125).err
    assert not list(project.home.rglob("allowed"))


def test_allow_says_why_it_cannot_help(project, internet):
    assert "--always" in project.ephemeral("allow", "5432", status=125).err
    for net in "none", "host":
        project.run("true", keep=True, net=net, name=net)
        assert f"--net {net}" in project.ephemeral("allow", net, "5432", status=125).err
    internet.sandbox(name="busy").listen(5432, LOOPBACK)
    assert "a server of its own" in project.ephemeral("allow", "busy", "5432", status=125).err


@pytest.mark.parametrize("work", ["touch f", "true"])
def test_the_prompt_offers_what_was_denied_and_then_asks_no_more(project, internet, work):
    internet.listen(5432, LOOPBACK)
    command = ["bash", "-c", f"{work}; : </dev/tcp/localhost/5432"]
    terminal = project.terminal(*command)
    if work != "true":
        terminal.answer("[a]llow  [k]eep for later  [x] discard ?", "a")
    terminal.expect("Allow localhost:5432?")
    terminal.answer("[q]uit asking ?", "a")
    if work != "true":
        terminal.answer(PROMPT, "x")
    terminal.wait(1)
    assert project.sessions() == {}
    project.terminal("--discard", *command).wait(0)


# The command's servers

SERVER = """
import socket, sys
family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
while True:
    with socket.create_server((sys.argv[1], int(sys.argv[2])), family=family) as server:
        print("<paused>", flush=True)
        for _ in range(int(sys.argv[4])):
            server.accept()[0].send(sys.argv[3].encode())
        input()
    print("<paused>", flush=True)
    input()
"""


def serve(project, *flags, address=LOOPBACK, port=3000, word="hello", clients=1):
    """It listens until it is told to proceed, and again at the next proceed."""
    return project.background(project.program, *flags, sys.executable, "-c", SERVER, address,
                              str(port), word, str(clients)).await_pause()


def published(project, session):
    (listed,) = [item for item in json.loads(project.verb("list", json=True).out)
                 if item["session"] == session]
    return {pair["port"]: pair["host_port"] for pair in listed.get("published", [])}


@pytest.mark.parametrize("flags, address", [
    ("", LOOPBACK), ("", "::1"), ("", "0.0.0.0"), ("--net allow", "::"),
    ("--no-rename-helper", LOOPBACK)])
def test_a_server_is_published_for_as_long_as_it_listens(project, internet, flags, address):
    run = serve(project, "--name", "work", *flags.split(), address=address)
    for outside in LOOPBACK, "::1":
        wait_until(lambda: published(project, "work") == {3000: 3000})
        assert not internet.reaches(3000, OWN)
        assert read_all(internet.connect(3000, outside)) == b"hello"
        run.proceed()
        wait_until(lambda: published(project, "work") == {})
        assert not internet.reaches(3000)
        run.proceed()
    assert "denied" not in project.summary()


def test_five_agents_can_each_serve_on_one_port(project, internet):
    names, ports = [f"agent-{number}" for number in range(5)], []
    for name in names:
        run = serve(project, "--name", name, word=name)
        wait_until(lambda: published(project, name))
        ports.append(published(project, name)[3000])
    assert ports[0] == 3000 and len(set(ports)) == 5
    assert [read_all(internet.connect(port)).decode() for port in ports] == names
    assert f"localhost:{ports[-1]} (3000 inside)" in project.verb("list").out
    assert f"port 3000 at localhost:{ports[-1]}" in project.summary(names[-1])
    run.proceed()
    wait_until(lambda: not published(project, names[-1]))
    run.proceed()
    wait_until(lambda: published(project, names[-1]) == {3000: ports[-1]})


@pytest.mark.parametrize("flags, port", [("", 5432), ("", 6379), ("--publish none", 3000),
                                         ("--net none", 3000)])
def test_what_is_never_published_unasked(project, internet, flags, port):
    run = serve(project, "--name", "work", "--publish", "7000", *flags.split(), port=port,
                clients=0)
    wait_until(lambda: has_noted_all(run.pid))
    assert not internet.reaches(port) and published(project, "work") == {7000: 7000}
