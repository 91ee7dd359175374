"""Each real agent, with the hosts that it would use by itself answered by the scripted model."""
import json
import re
import select
import socket
import time
from dataclasses import dataclass, field

import pytest

from harness.agents import LOCAL_MODEL
from harness.model import ANSWER, Model
from harness.model_server import SECOND_ACCESS, token
from harness.places import AS_OWNER
from harness.processes import PATIENCE
from harness.terminal import PROMPT, SENSITIVE_QUESTION, Tmux

pytestmark = pytest.mark.full

BEFORE = {"cart.ts": "const total = 1;\n", "legacy.ts": "forgotten\n"}
AFTER = {"cart.ts": "const total = 2;\n", "reducer.ts": ""}
CHANGES = {"cart.ts": "modified", "legacy.ts": "deleted", "reducer.ts": "added"}
EDIT = "sed -i s/1/2/ cart.ts && git status --short && rm legacy.ts && touch reducer.ts"
FIRST_ACCESS, FIRST_REFRESH, LONG_AGO = token("first", 1_000_000_000), "made-up-first", 10 ** 12
HOSTS = ["api.anthropic.com", "platform.claude.com", "api.openai.com", "auth.openai.com",
         "chatgpt.com", "generativelanguage.googleapis.com", "oauth2.googleapis.com",
         "cloudcode-pa.googleapis.com"]


@dataclass
class Agent:
    name: str
    ask: str  # these two are followed by the prompt
    ask_again: str
    shell: tuple  # the tool, and the name of its argument
    key: str
    login: dict  # files of one that has expired
    login_env: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)

    def steps(self, script):
        tool, argument = self.shell
        return [[tool, {argument: script}]]


CODEX_FLAGS = "--dangerously-bypass-approvals-and-sandbox"
AGENTS = {agent.name: agent for agent in [
    Agent("claude", "claude --dangerously-skip-permissions -p", "claude --continue -p",
          ("Bash", "command"), "ANTHROPIC_API_KEY",
          {".claude/.credentials.json": {"claudeAiOauth": {
              "accessToken": FIRST_ACCESS, "refreshToken": FIRST_REFRESH, "expiresAt": LONG_AGO,
              "scopes": ["user:inference", "user:profile"]}}}),
    Agent("codex", f"codex exec {CODEX_FLAGS}", "codex exec resume --last",
          ("exec_command", "cmd"), "CODEX_API_KEY",
          {".codex/auth.json": {
              "auth_mode": "chatgpt", "OPENAI_API_KEY": None,
              "last_refresh": "2001-09-09T01:46:40.123456Z", "tokens": {
                  "id_token": FIRST_ACCESS, "access_token": FIRST_ACCESS,
                  "refresh_token": FIRST_REFRESH, "account_id": "made-up"}}},
          files={".codex/config.toml": 'model = "scripted"\n'
                                       "features.enable_request_compression = false\n"}),
    Agent("gemini", "gemini --yolo -p", "gemini --resume latest -p",
          ("run_shell_command", "command"), "GEMINI_API_KEY",
          {".gemini/oauth_creds.json": {"access_token": FIRST_ACCESS, "expiry_date": LONG_AGO,
                                        "refresh_token": FIRST_REFRESH, "token_type": "Bearer"}},
          login_env={"GOOGLE_GENAI_USE_GCA": "true"},
          env={"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_MODEL": "gemini-2.5-flash"}),
    Agent("opencode", "opencode run", "opencode run --continue",
          ("bash", "command"), "ANTHROPIC_API_KEY",
          {".local/share/opencode/auth.json": {
              "openai": {"type": "oauth", "access": FIRST_ACCESS, "refresh": FIRST_REFRESH,
                         "expires": LONG_AGO}}}),
]}


@pytest.fixture(params=AGENTS)
def agent(request):
    return AGENTS[request.param]


def only(*names):
    return pytest.mark.parametrize("agent", names, indirect=True)


@pytest.fixture
def model(project, agent):
    project.git_init(BEFORE)
    project.write_home(agent.files)
    project.env.update(agent.env, **{agent.key: "made-up"})
    model = Model(project, agent.name, agent.steps(EDIT))
    model.impersonate(*HOSTS)
    return model


def say(model, wrapper, command, prompt):
    result = model.run(*wrapper.split(), *command.split(), prompt)
    assert ANSWER in result.out, result
    return result


def log_in(project, agent):
    del project.env[agent.key]
    project.env.update(agent.login_env)
    project.write_home({name: json.dumps(login) for name, login in agent.login.items()})


def test_its_edits_are_reviewed_and_its_bookkeeping_is_not(project, agent, model):
    """First in a home that it has never seen, then in one where it has run without a sandbox."""
    for _ in range(2):
        model.plan["steps"] = agent.steps(EDIT)
        result = say(model, "ephemeral", agent.ask, "Split the cart")
        assert (project.files(), project.changes()) == (BEFORE, CHANGES)
        assert "dropped" not in result.err and "not saved" not in result.err
        project.commit()
        assert project.files() == AFTER
        project.undo()
        project.discard()
        model.plan["steps"] = []
        say(model, "", agent.ask, "Hello")
    say(model, "ephemeral", agent.ask, "Hello")
    assert project.sessions() == {}


def test_its_conversation_is_continued_after_a_discard(project, agent, model):
    """Outside the sandbox too, except that opencode has another database there."""
    say(model, "ephemeral --discard", agent.ask, "Remember the word quince")
    assert (project.files(), project.sessions(all=True)) == (BEFORE, {})
    model.plan["steps"] = []
    said = ["quince"]
    for number, wrapper in enumerate(["ephemeral --discard", "", "ephemeral --discard", ""]):
        if wrapper or agent.name != "opencode":
            said.append(f"question-{number}")
            assert "not saved" not in say(model, wrapper, agent.ask_again, said[-1]).err
            assert [word for word in said if word not in model.heard()] == []


def test_its_conversation_is_continued_in_a_kept_session(project, agent, model):
    say(model, "ephemeral", agent.ask, "Remember the word quince")
    model.plan["steps"] = []
    say(model, "ephemeral resume --", agent.ask_again, "Which word?")
    assert "quince" in model.heard()
    assert project.changes() == CHANGES


@only("claude", "codex", "gemini")
def test_a_conversation_goes_on_outside_where_it_has_run_before(project, agent, model):
    model.plan["steps"] = []
    say(model, "", agent.ask, "An older conversation")
    result = say(model, "ephemeral --discard", agent.ask, "Remember the word quince")
    command = agent.ask_again
    if agent.name == "codex":  # --last goes by the host's database, which has not heard of it
        command = command.replace("--last", re.search(r"session id: (\S+)", result.err)[1])
    say(model, "", command, "Which word?")
    assert "quince" in model.heard()


def test_it_finds_no_word_of_another_projects_conversations(project, agent, model):
    model.plan["steps"] = []
    other = project.home / "elsewhere/shop"
    project.host(["git", "clone", "-q", project.workspace, other])
    project.cwd = other
    for wrapper in "", "ephemeral --discard":
        say(model, wrapper, agent.ask, "The password is persimmon")
    project.cwd = project.workspace
    model.plan["steps"] = agent.steps("grep -rlsa 'persim[m]on' ~ >found; touch searched")
    say(model, "ephemeral --commit", agent.ask, "Look around")
    assert project.files() == BEFORE | {"found": "", "searched": ""}
    assert project.host("grep -rlsa persimmon ~", status=None).out


def test_a_login_that_it_refreshed_inside_works_outside_after_a_discard(project, agent, model):
    model.plan["steps"] = []
    log_in(project, agent)
    say(model, "ephemeral --discard", agent.ask, "Hello")
    assert {request["body"]["refresh_token"] for request in model.requests("refresh")} == {
        FIRST_REFRESH}
    say(model, "", agent.ask, "Hello again")
    assert model.requests("refresh") == []
    assert model.requests("model")[-1]["authorization"] == f"Bearer {SECOND_ACCESS}"


@pytest.mark.parametrize("way", ["key", "login"])
def test_it_works_through_the_proxy_with_only_its_profiles_hosts(project, agent, model, way):
    if way == "login":
        log_in(project, agent)
    say(model, "ephemeral --net allow", agent.ask, "Split the cart")
    assert project.changes() == CHANGES
    assert model.requests("model")[-1]["host"] in project.summary()
    assert bool(model.requests("refresh")) == (way == "login")


def test_with_no_flag_it_reaches_a_model_on_loopback(project, agent, model):
    variables, files = LOCAL_MODEL[agent.name]
    del project.env["HTTPS_PROXY"]
    project.env.update(variables)
    project.write_home(files)
    say(model, "ephemeral", agent.ask, "Split the cart")
    assert project.changes() == CHANGES and "localhost:8099" in project.summary()


def start(project, model, *command):
    return project.owning(Tmux(model.around("ephemeral", *command), project.env, project.cwd,
                               project.root / "tmux", rows=40))


def enter_until(tmux, wanted):
    """An Enter that comes too soon after other keys is taken for part of a paste."""
    def shown(screen):
        if wanted not in screen:
            time.sleep(1)
            tmux.press("Enter")
        return wanted in screen
    return tmux.wait_for(shown, wanted)


def converse(tmux, farewell):
    """Gives the screen with ephemeral's question."""
    for line, outcome in ("Split the cart", ANSWER), (farewell, PROMPT):
        tmux.send(line)
        tmux.expect(line)
        screen = enter_until(tmux, outcome)
    assert re.search(r"(?s)exited 0.*M +cart\.ts.*D +legacy\.ts.*A +reducer\.ts", screen)
    return screen


@only("codex")
def test_codex_neither_attaches_to_a_daemon_on_the_host_nor_installs_one(project, model):
    path = project.home / ".codex/app-server-control/app-server-control.sock"
    project.write_home({path.parent: None, ".codex/auth.json": '{"OPENAI_API_KEY": "made-up"}'})
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.bind(str(path))
        daemon.listen()
        tmux = start(project, model, "codex", CODEX_FLAGS)
        tmux.expect("Trust this folder?")
        enter_until(tmux, "Ask Codex")
        converse(tmux, "/quit")
        assert select.select([daemon], [], [], 0)[0] == []
        assert int(project.host([*AS_OWNER, "du", "-sm", project.state]).out.split()[0]) < 100
        assert project.files() == BEFORE

        project.background(*model.around("codex", "app-server", "daemon", "version"))
        assert select.select([daemon], [], [], PATIENCE)[0], "outside, it does call there"


@only("gemini")
def test_a_key_that_gemini_encrypted_inside_is_readable_outside(project, agent, model):
    tmux = start(project, model, "gemini", "--yolo")
    tmux.expect("How would you like to authenticate")
    enter_until(tmux, "Type your message")
    assert re.search(r"(?s)own yes.*~/\.gemini/settings\.json", converse(tmux, "/quit"))
    tmux.send("c")
    tmux.expect(SENSITIVE_QUESTION)
    tmux.send("y")
    tmux.wait()
    del project.env[agent.key]
    model.plan["steps"] = []
    say(model, "", agent.ask, "Hello")


@only("opencode")
def test_opencodes_full_screen_interface_leads_to_the_prompt(project, model):
    tmux = start(project, model, "opencode")
    tmux.expect("Ask anything")
    converse(tmux, "/exit")
    assert project.changes() == CHANGES
