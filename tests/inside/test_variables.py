"""A variable arrives if it cannot be a secret."""
import pytest

MARK = "marked4secret"


def inside(project, variables, **options):
    project.env.update(variables)
    lines = project.run(["env", "-0"], **options).out.split("\0")
    return {name: value for name, _, value in (line.partition("=") for line in lines)
            if name in variables}


def test_settings_arrive(project):
    settings = {
        "AWS_REGION": "eu-west-1", "TMUX": "/tmp/tmux-1000/default,123,0", "NODE_ENV": "test",
        "ASDF_NODEJS_VERSION": "lts", "RBENV_VERSION": "3.3.0", "MY_TOOL": "v1.2.3-rc.1",
        "PYTHONDONTWRITEBYTECODE": "1", "npm_config_ignore_scripts": "true", "PORT": "3000",
        "NODE_OPTIONS": "--max-old-space-size=4096", "CFLAGS": "-O2 -I/usr/include",
        "GOPRIVATE": "*.corp.example", "PIP_INDEX_URL": "http://127.0.0.1:3141/simple",
        "PIP_ONLY_BINARY": ":all:", "UV_EXCLUDE_NEWER": "2025-01-01",
        "PYTHONPATH": f"{project.workspace}:/nowhere", "RUST_LOG": "shop=debug,warn"}
    assert inside(project, settings) == settings


def test_what_may_be_a_secret_or_leads_to_the_host_does_not(project):
    project.write_home({"hook.js": "", "tmp": None})
    assert inside(project, {
        "ACME": "hunter2", "CARD_PIN": "1234", "DB_PASSWORD": "1234", "ACCOUNT": "123456789012",
        "KEY64": "/abc+DEF/123", "DATABASE_URL": "postgres://me:x@db/shop", "DISPLAY": ":0",
        "TOPIC": "https://ntfy.example/mine", "NODE_CHANNEL_FD": "3", "CLAUDECODE": "1",
        "GIT_DIR": f"{project.workspace}/.git", "TMPDIR": f"{project.home}/tmp",
        "NODE_OPTIONS": f"--require {project.home}/hook.js"}) == {}


@pytest.mark.parametrize("name, value, clean", [
    ("PIP_INDEX_URL", f"https://me:{MARK}@pypi.example/simple", "https://pypi.example/simple"),
    ("MAVEN_OPTS", f"-Xmx1g -Ddb.password={MARK}", "-Xmx1g -Ddb.password=")])
def test_a_setting_loses_its_secret(project, name, value, clean):
    assert inside(project, {name: value}) == {name: clean}
    assert inside(project, {name: value}, env=name) == {name: value}


def test_the_config_widens_and_narrows_that(project):
    project.write_home({".config/ephemeral/config": "no-env = SHOP_*\nenv-without-secrets = TEAM"})
    assert inside(project, {"SHOP_FLOOR": "2", "TEAM": "payments"}) == {"TEAM": "payments"}
