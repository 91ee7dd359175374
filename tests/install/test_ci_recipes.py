"""The recipes in contrib/ci. Their commands are run here; the services' own actions are not."""
import re
import shutil
from pathlib import Path

import pytest
import yaml

from harness.archives import with_a_clone
from harness.model import Model
from harness.places import SOURCE, TOOLS

RECIPES = SOURCE / "contrib/ci"
# The first changes the machine, and the second needs the network.
NEVER_RUN = ("sudo sysctl", "npm install")
INSTALL = "contrib/ci/install"
MAKEFILE = "test:\n\techo junk >junk; rm schema; $(FAIL)\ngenerate:\n\tcp schema generated\n"
TASK = "-v isn't an option; $(touch injected) $HOME"


def load(name, repository=""):
    """The recipe as a user pastes it. That of GitLab has a header before it."""
    text = (RECIPES / name).read_text()
    filled = text.replace('EPHEMERAL_REPOSITORY: ""', f'EPHEMERAL_REPOSITORY: "{repository}"')
    return list(yaml.safe_load_all(filled))[-1]


class Service:
    """Runs a job as far as its first failure. The artifacts that it would upload are returned."""

    def __init__(self, project):
        self.project = project
        self.temp = project.scratch()
        self.skipped = (*NEVER_RUN, INSTALL)
        self.repository = ""
        # The checks get neither, as in a pull request from a fork.
        self.secrets, self.inputs = {}, {}
        self.model = None

    def shell(self, commands, env):
        script = "\n".join(text for text in commands if not any(x in text for x in self.skipped))
        argv = ["bash", "-eo", "pipefail", "-c", script]
        result = self.project.host(self.model.around(*argv) if "$TASK" in script else argv,
                                   status=None, env={**self.project.env, **env}, timeout=900)
        print(result.out, result.err)
        return result.status

    def start_by_hand(self):
        self.secrets = {"ANTHROPIC_API_KEY": "made-up", "CODEX_API_KEY": "made-up"}
        self.inputs = {"task": TASK}

    @staticmethod
    def files(path):
        return list(path.iterdir()) if path.is_dir() else [path] if path.exists() else []


class GitHub(Service):
    def job(self, name, file, matrix=()):
        workflow = load(file, self.repository)
        job = workflow["jobs"][name]
        values = {"secrets": self.secrets, "inputs": self.inputs, "matrix": dict(matrix),
                  "runner": {"temp": str(self.temp)}}
        status, artifacts, path = 0, [], self.temp / "path"
        path.write_text("")

        def expand(text):
            return re.sub(r"\$\{\{ (\w+)\.(\w+) \}\}", lambda match: values[match[1]][match[2]],
                          text)

        for step in job["steps"]:
            if not {None: status == 0, "failure()": status != 0,
                    "${{ !cancelled() }}": True}[step.get("if")]:
                continue
            env = {key: expand(value) for scope in (workflow, job, step)
                   for key, value in scope.get("env", {}).items()}
            env.update(RUNNER_TEMP=str(self.temp), GITHUB_PATH=str(path),
                       PATH=":".join([*path.read_text().split(), self.project.env["PATH"]]))
            if "run" in step:
                status = self.shell([step["run"]], env)
            elif step["uses"].startswith("actions/upload-artifact@"):
                artifacts += self.files(Path(expand(step["with"]["path"])))
        return status, artifacts

    def checks(self):
        return self.job("checks", "github-checks.yml")

    def agent(self, name):
        matrix = load("github-agents.yml")["jobs"]["agent"]["strategy"]["matrix"]["include"]
        return self.job("agent", "github-agents.yml", *(x for x in matrix if x["agent"] == name))


class GitLab(Service):
    def variables(self, definitions, env):
        """Inputs are put in after the YAML is read, and then variables are expanded."""
        header = next(yaml.safe_load_all((RECIPES / "gitlab-ci.yml").read_text()))
        inputs = {name: self.inputs.get(name, fields["default"])
                  for name, fields in header["spec"]["inputs"].items()}
        for key, definition in definitions.items():
            fields = definition if isinstance(definition, dict) else {"value": definition}
            env[key] = re.sub(r"\$\[\[ inputs\.(\w+) \]\]", lambda match: inputs[match[1]],
                              fields["value"])
            if fields.get("expand", True):
                env[key] = re.sub(r"\$(\w+)", lambda match: env[match[1]], env[key])

    def job(self, name, matrix=()):
        """Gives None for a job that its rules leave out."""
        pipeline = load("gitlab-ci.yml", self.repository)
        job = {**pipeline.get(pipeline[name].get("extends"), {}), **pipeline[name]}
        env = {**self.secrets, **dict(matrix), "CI_BUILDS_DIR": str(self.temp), "CI_JOB_ID": "7",
               "CI_PROJECT_URL": "https://gitlab.example.org/shop", "TMPDIR": str(self.temp)}
        self.variables({**pipeline["variables"], **job["variables"]}, env)
        if not all(env[rule["if"].removeprefix("$")] for rule in job.get("rules", [])):
            return None
        self.project.git("config", "remote.origin.url", "https://ci:token@gitlab.example.org/shop")
        status = self.shell([*job.get("before_script", []), *job["script"]], env)
        has_begun = "extends" in job and (self.repository or INSTALL in self.skipped)
        assert not has_begun or "token" not in self.project.read(".git/config")
        wanted = job.get("artifacts", {"paths": []})
        outcome = "on_failure" if status else "on_success"
        if wanted.get("when", "on_success") not in ("always", outcome):
            return status, []
        return status, [file for path in wanted["paths"]
                        for file in self.files(self.project.workspace / path)]

    def checks(self):
        status, _ = self.job("test")
        return (status, []) if status else self.job("generated")

    def agent(self, name):
        matrix = load("gitlab-ci.yml")["agent"]["parallel"]["matrix"]
        status, _ = self.job("agent", *(x for x in matrix if x["AGENT"] == name))
        return (status, []) if status else self.job("gather")


@pytest.fixture(params=[GitHub, GitLab])
def service(project, request):
    project.git_init({"Makefile": MAKEFILE, "schema": "1\n", "generated": "1\n"})
    return request.param(project)


def test_the_checks_pass_and_leave_the_checkout_alone(project, service):
    assert service.checks() == (0, [])
    assert project.git_status("--untracked-files=no") == ""
    assert "junk" not in project.files()


def test_a_recipe_that_was_not_filled_in_says_so(service, capsys):
    service.skipped = NEVER_RUN
    assert service.checks()[0] != 0
    assert "EPHEMERAL_REPOSITORY: fill it in" in capsys.readouterr().out


def test_gitlabs_agents_run_only_in_a_pipeline_that_was_given_a_task(project):
    assert [GitLab(project).job(name) for name in ("agent", "gather")] == [None, None]


def test_a_failing_test_fails_the_job(project, service):
    project.git_commit("Break it", {"Makefile": "FAIL = false\n" + MAKEFILE})
    assert service.checks() == (2, [])


def test_a_stale_generated_file_fails_the_job_and_its_fix_is_an_artifact(project, service):
    project.git_commit("Forget to generate", {"schema": "2\n"})
    home = with_a_clone(project)
    status, (archive,) = service.checks()
    assert (status, project.read("generated")) == (123, "1\n")
    home.ephemeral("import", archive)
    home.commit()
    assert home.read("generated") == "2\n"


@pytest.mark.parametrize("agent, step", [
    ("claude", ["Bash", {"command": "echo 3 >schema"}]),
    pytest.param("codex", ["exec_command", {"cmd": "echo 3 >schema"}], marks=pytest.mark.full)])
def test_an_agents_work_arrives_as_an_archive(project, service, agent, step):
    home, model = with_a_clone(project), Model(project, agent, [step])
    project.write_home({".codex/config.toml": 'model = "scripted"\n'
                                              "features.enable_request_compression = false\n"})
    model.impersonate("api.anthropic.com", "api.openai.com")
    service.model = model
    service.start_by_hand()
    status, (archive,) = service.agent(agent)
    assert (status, archive.name, project.read("schema")) == (0, f"{agent}.tar.zst", "1\n")
    assert TASK in model.heard() and "injected" not in project.files()
    home.ephemeral("import", archive)
    assert home.changes() == {"schema": "modified"}


@pytest.mark.full
def test_the_job_installs_the_ephemeral_that_it_uses(project, service):
    unwanted = shutil.ignore_patterns(".git", ".build")
    sources = shutil.copytree(SOURCE, project.root / "sources", ignore=unwanted)
    project.host("git init -q; git add -A; git commit -qm Sources", cwd=sources)
    project.env.update(PATH="/usr/bin:/bin", CFLAGS="-O0")
    service.repository = f"file://{sources}"
    service.skipped = NEVER_RUN
    assert service.checks() == (0, [])


def test_the_recipes_pass_yamllint_and_gitlabs_commands_shellcheck(project):
    project.host(["yamllint", "--strict", "-d",
                  "{extends: default, rules: {line-length: {max: 100}}}", RECIPES])
    pipeline = load("gitlab-ci.yml")
    for job in pipeline.values():
        commands = pipeline[".ephemeral"]["before_script"] + job.get("script", [])
        project.host(["shellcheck", "--shell=bash", "-"], input="\n".join(commands))


@pytest.mark.full
def test_the_recipes_fit_their_services_schemas(project):
    programs = TOOLS / "ci-linters/bin"
    if not programs.exists():
        pytest.skip("needs actionlint and check-jsonschema")
    project.host([programs / "actionlint", *RECIPES.glob("github-*.yml")])
    for document in yaml.safe_load_all((RECIPES / "gitlab-ci.yml").read_text()):
        (project.root / "document.yml").write_text(yaml.safe_dump(document))
        project.host([programs / "python", "-m", "check_jsonschema", "--builtin-schema",
                      "vendor.gitlab-ci", project.root / "document.yml"])
