"""With no flag, an agent works with an API key that it cannot read."""
import json
import re
import shlex

import pytest

from harness.agents import ALL_AGENTS, EVERY_AGENT, KEY, LOCAL_MODEL
from harness.far_side import MARK, search_words
from harness.model import ANSWER
from harness.model_server import URL
from harness.places import TOOLS

HOSTS = ["api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com",
         "models.example"]
# What leads each agent to its maker's host, or to one of the user's, in place of loopback.
OVER_TLS = {
    "codex": ({}, {".codex/config.toml": 'model = "scripted"\n'
                                         "features.enable_request_compression = false\n"}),
    "copilot": ({"COPILOT_PROVIDER_BASE_URL": "https://models.example"}, {}),
    "qwen": ({"ANTHROPIC_BASE_URL": "https://models.example"}, {}),
}


def lead_over_tls(project, name):
    variables, files = LOCAL_MODEL[name]
    for variable in variables:
        if variable.endswith("_BASE_URL"):
            del project.env[variable]
    project.write_home({path: text.replace(URL, "https://api.anthropic.com")
                        for path, text in files.items()})
    variables, files = OVER_TLS.get(name, ({}, {}))
    project.env.update(variables)
    project.write_home(files)


def take_a_turn(project, agent, *flags):
    """Gives what a search for the key's end found, and the keys that the model was sent."""
    project.write({"search": shlex.join(search_words(KEY[-20:], TOOLS)) + " >found\n"})
    model = agent.model(project, "sh search")
    model.impersonate(*HOSTS)
    result = model.run("ephemeral", "--keep", *flags, *agent.once.split(), "Look around")
    assert ANSWER in result.out, result
    project.commit(paths=["found"])
    return project.read("found"), {request["key"] for request in model.requests("model")}


@pytest.mark.parametrize("name", EVERY_AGENT)
def test_it_finishes_a_turn_over_tls_with_a_key_that_is_nowhere_inside(project, name):
    agent = ALL_AGENTS[name]
    agent.set_up(project)
    lead_over_tls(project, name)
    assert take_a_turn(project, agent) == ("searched\n", {KEY})


@pytest.mark.parametrize("variable", ["ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"])
def test_claudes_tokens_likewise(project, variable):
    agent = ALL_AGENTS["claude"]
    agent.set_up(project)
    lead_over_tls(project, "claude")
    project.env[variable] = project.env.pop("ANTHROPIC_API_KEY")
    assert take_a_turn(project, agent) == ("searched\n", {KEY})


def test_with_keys_shows_it_and_the_search_then_finds_it(project):
    agent = ALL_AGENTS["claude"]
    agent.set_up(project)
    found, keys = take_a_turn(project, agent, "--with-keys")
    assert "/environ" in found and "/.claude.json" in found and keys == {KEY}


def key_inside(project, key, **options):
    project.env.update(ANTHROPIC_API_KEY=key)
    return project.run("printf %s $ANTHROPIC_API_KEY", profile="claude", **options).out


def test_where_the_default_does_not_apply(project):
    assert MARK in key_inside(project, KEY, net="none")
    assert key_inside(project, KEY, net="host") == KEY
    assert key_inside(project, "not-needed", net="none") == "not-needed"
    project.write({".ephemeral.conf": "with-keys = true\n"})
    assert MARK in key_inside(project, KEY, net="none")
    project.write_home({".config/ephemeral/config": "with-keys = true\n"})
    assert key_inside(project, KEY, net="none") == KEY


def hosts_of_key(project, *command):
    result = project.ephemeral("policy", *command)
    return set(re.findall(r"secret +OPENAI_API_KEY@(\S+)", result.out)), result.err


def test_a_base_url_counts_only_if_the_user_has_set_it(project):
    project.env.update(OPENAI_API_KEY=KEY, OPENAI_BASE_URL="https://variable.example/v1")
    project.write_home({".codex/config.toml": """
        base_url = "https://home.example:8443/v1"
        [mcp_servers.tool]
        url = "https://tool.example"
        """})
    project.write({".codex/config.toml": 'base_url = "https://project.example"\n'})
    command = ["codex", "-c", "model_providers.x.base_url=https://flag.example",
               "base_url=https://prompt.example"]
    users = {"api.openai.com:443", "variable.example:443", "home.example:8443", "flag.example:443"}
    hosts, notices = hosts_of_key(project, *command)
    assert hosts == users and "project.example:443, which does not get your key" in notices
    project.ephemeral("trust", input="y\n")
    assert hosts_of_key(project, *command) == (users | {"project.example:443"}, "")


@pytest.mark.parametrize("path", [".env.local", ".claude/settings.local.json"])
def test_a_copy_of_the_key_in_the_project_is_pointed_out(project, path):
    project.env.update(ANTHROPIC_API_KEY=KEY)
    project.write({path: f"ANTHROPIC_API_KEY={KEY}\n"})
    assert f"can read the value of ANTHROPIC_API_KEY in ~/src/shop/{path}" in project.run(
        "true", profile="claude", net="none").err


def test_a_placeholder_never_replaces_the_login_on_the_host(project):
    login = json.dumps({"OPENAI_API_KEY": "sk-the-one-of-the-last-login"})
    project.write_home({".codex/auth.json": login})
    project.env.update(OPENAI_API_KEY=KEY)
    script = """printf '{"OPENAI_API_KEY": "%s"}' $OPENAI_API_KEY >~/.codex/auth.json"""
    result = project.run(script, profile="codex", net="none")
    assert "it holds a placeholder" in result.err
    assert (project.home / ".codex/auth.json").read_text() == login
