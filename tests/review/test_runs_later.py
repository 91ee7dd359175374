"""What runs later is found by what leads to it, and a yes is asked only where it is needed."""
import fnmatch
import re
from pathlib import Path

import pytest

from harness.repository import use_new_git
from harness.trees import Link, Program

MANUAL = Path(__file__).parents[2] / "docs/sensitive.md"
SCRIPTS = {"tools/run": Program("cat\n"), "tools/other": Program("cat\n"), "tools/a b.py": "\n",
           "strip.py": "\n"}
EDIT_ALL = "for file in tools/* strip.py; do echo '# more' >>\"$file\"; done"


def sensitive_after(project, script, **options):
    project.run(script, keep=True, **options)
    return project.flagged("sensitive")


@pytest.mark.parametrize("key, value, script", [
    ("filter.x.clean", "./tools/run %f", "tools/run"),
    ("filter.x.process", "python3 'tools/a b.py'", "tools/a b.py"),
    ("filter.x.smudge", "python3 -m strip", "strip.py"),
    ("diff.x.textconv", "sh -c 'cat $0 | tools/run'", "tools/run"),
    ("core.fsmonitor", "$HOME/src/shop/tools/run", "tools/run"),
    ("merge.x.driver", '"$(git rev-parse --show-toplevel)"/tools/run %A', "tools/run"),
    ("hook.x.command", "~/src/shop/tools/run", "tools/run"),
    ("alias.x", "!tools/run", "tools/run"),
    ("credential.helper", "!f() { python3 strip.py; }; f", "strip.py")])
def test_a_script_that_gits_config_names_needs_a_yes(project, key, value, script):
    project.git_init(SCRIPTS)
    project.git("config", key, value)
    assert sensitive_after(project, EDIT_ALL) == {script}


def test_a_script_that_a_hook_calls_needs_a_yes(project):
    project.git_init({**SCRIPTS, "notes.txt": ""})
    project.write({".git/hooks/pre-push": Program("# not tools/other\ntools/run notes.txt\n")})
    assert sensitive_after(project, f"{EDIT_ALL}; echo 1 >notes.txt") == {"tools/run"}


@pytest.mark.parametrize("hook, files", [
    ("exec pre-commit hook-impl --config=ci/hooks.yaml",
     [".pre-commit-config.yaml", "ci/hooks.yaml"]),
    ("lefthook run pre-commit", ["lefthook.yml", "lefthook-local.yml", ".lefthook/pre-commit/x",
                                 ".config/lefthook-local.toml"]),
    ("npx lint-staged", [".lintstagedrc.json", "web/lint-staged.config.js"]),
    ("exec overcommit", [".overcommit.yml", ".local-overcommit.yml", ".git-hooks/x.rb"])])
def test_the_settings_of_an_installed_hook_manager_need_a_yes(project, hook, files):
    project.write({".git/hooks/pre-commit": Program(hook + "\n")})
    script = "".join(f"mkdir -p $(dirname {name}); echo x >{name};" for name in files)
    assert sensitive_after(project, script + "touch other.yaml") == set(files)


@pytest.mark.parametrize("commit", ["true", "git commit -qm One package.json"])
@pytest.mark.parametrize("package, is_sensitive", [
    ('{"version": "2", "lint-staged": {"*": "lint"}}', False),
    ('{"version": "1", "lint-staged": {"*": "other"}}', True)])
def test_of_package_json_only_the_managers_key_needs_a_yes(project, package, is_sensitive, commit):
    project.git_init({"package.json": '{"version": "1", "lint-staged": {"*": "lint"}}'})
    project.write({".git/hooks/pre-push": Program("npx lint-staged\n")})
    project.run(f"echo '{package}' >package.json; {commit}", commit=True,
                status=123 if is_sensitive else 0)


@pytest.mark.parametrize("links, sensitive", [
    ({".claude/settings.json": "../cfg/tasks.json"}, {"cfg/tasks.json"}),
    ({"a/b/.claude/hooks/deep/stop": "../../../../../cfg/notes"}, {"cfg/notes"}),
    ({"a/.vscode": "../cfg"}, {"cfg/tasks.json"}),
    ({".envrc": "one", "one": "two/notes", "two": "cfg"}, {"cfg/notes"}),
    ({".claude/skills": "../skills", "skills/x": "../cfg"}, {"cfg/notes", "cfg/tasks.json"}),
    ({"../../.claude/skills/x": "../../src/shop/cfg/notes"}, {"cfg/notes"}),
    ({".envrc": ".envrc", "plain": "cfg"}, set())])
def test_what_a_sensitive_link_leads_to_needs_a_yes(project, links, sensitive):
    project.write({"cfg/tasks.json": "", "cfg/notes": "", **{
        name: Link(target) for name, target in links.items()}})
    assert sensitive_after(project, "echo 1 | tee cfg/*") == sensitive


def test_a_link_that_the_session_made_is_followed_too(project):
    assert sensitive_after(project, "touch x y; ln -s x .envrc") == {".envrc", "x"}


@pytest.mark.parametrize("program, is_on_path, is_sensitive", [
    (".venv/bin/git", True, True), (".venv/bin/git", False, True), ("bin/seq", True, True),
    ("node_modules/.bin/ssh-no-such", True, False), ("node_modules/.bin/sh", False, True),
    (".venv/bin/python3", False, False), ("bin/git", False, False)])
def test_a_program_that_shadows_another_needs_a_yes(project, program, is_on_path, is_sensitive):
    project.git_init({".gitignore": ".venv\nnode_modules\n"})
    directory = (project.workspace / program).parent
    if is_on_path:
        project.env["PATH"] = f"{directory}:{project.env['PATH']}"
    found = sensitive_after(project, f"mkdir -p {directory}; cp /bin/true {program}")
    assert found == ({program} if is_sensitive else set())


def test_a_new_environment_on_path_needs_no_yes_for_its_python(project):
    project.env["PATH"] = f"{project.workspace}/.venv/bin:{project.env['PATH']}"
    assert sensitive_after(project, "python3 -m venv --without-pip .venv") == set()


@pytest.mark.parametrize("setting", [
    "branch.main.remote https://example.invalid/x", "branch.topic.remote /elsewhere",
    "branch.main.merge refs/heads/release", "branch.main.pushRemote origin",
    "remote.pushDefault origin", "remote.origin.pushurl /elsewhere", "remote.origin.mirror true",
    "--add remote.origin.url /elsewhere", "remote.origin.push +refs/*:refs/*",
    "remote.origin.fetch +refs/heads/*:refs/heads/*", "push.default matching", "core.bare true",
    "url./elsewhere.insteadOf https://", "core.worktree ../..",
    "remote.new.url /elsewhere; git config branch.topic.remote new",
    "remote.new.url /elsewhere; git config remote.new.promisor true"])
def test_a_setting_that_sends_work_elsewhere_needs_a_yes(project, setting):
    project.host("""git remote add origin https://example.invalid/shop
                    git config branch.main.remote origin
                    git config branch.main.merge refs/heads/main""")
    assert sensitive_after(project, f"set -f; git config {setting}") == {".git/config"}


def test_a_first_remote_needs_a_yes_since_a_push_goes_there(project):
    assert sensitive_after(project, "git remote add any /elsewhere") == {".git/config"}


@pytest.mark.parametrize("script, words", [
    ("git config user.email agent@example.invalid", "settings: user.email"),
    ("git config core.fileMode false; git config pull.rebase true", "core.filemode, pull.rebase"),
    ("git fetch -q --depth=1 file://$PWD main", ".git/shallow changes where the history is cut"),
    ("echo dump >>.git/info/exclude", "what git status leaves out"),
    ("mkdir -p .git/rr-cache/1; touch .git/rr-cache/1/postimage", "recorded resolutions")])
def test_what_only_surprises_is_named_in_words(project, script, words):
    assert sensitive_after(project, script) == set()
    assert words in " ".join(project.summary().split())


@pytest.mark.parametrize("is_newest", [False, True])
def test_of_all_gits_keys_only_those_that_the_manual_explains_can_go_without_a_yes(
        project, is_newest):
    """Each key is set in a new repository of its own, where the most keys are inert."""
    if is_newest:
        use_new_git(project)
    listed = project.host("git help --config").out.split()
    keys = sorted({re.sub(r"<[^>]*>|\*", "x", key).lower() for key in listed
                   if re.fullmatch(r"[a-zA-Z]+\.[-\w.<>*]+", key)})
    assert len(keys) > 500
    project.write({"keys": "".join(
        f'{key} [{key.split(".")[0]}{subsection(key)}] {key.split(".")[-1]} = value\n'
        for key in keys)})
    gated = sensitive_after(project, """while read -r key text; do
        mkdir -p "r/$key/objects"; echo "$text" >"r/$key/config"; touch "r/$key/HEAD"
        done <keys""")
    rows = [line for line in MANUAL.read_text().splitlines() if line.startswith("| `")]
    explained = [name.lower().replace("<name>", "*") for row in rows
                 for name in re.findall(r"`([\w.<>-]+)`", row.split("|")[1])]
    inert = {key for key in keys if f"r/{key}/config" not in gated}
    assert inert == {key for key in keys if key != "core.worktree"
                     and any(fnmatch.fnmatch(key, pattern) for pattern in explained)}


def subsection(key):
    middle = ".".join(key.split(".")[1:-1])
    return f' "{middle}"' if middle else ""


@pytest.mark.parametrize("line, uses_gemini, is_sensitive", [
    ("PORT=80", False, False), ("PORT=80", True, True), ("export BASH_ENV=x", False, True),
    ("NODE_OPTIONS = --require ./x", False, True), ("A=$(id)", False, True)])
def test_an_env_file_needs_a_yes_where_an_agent_would_obey_it(
        project, line, uses_gemini, is_sensitive):
    project.write_home({".gemini/settings.json": "{}"} if uses_gemini else {})
    assert sensitive_after(project, f"echo '{line}' >.env") == ({".env"} if is_sensitive else set())


def test_the_settings_of_an_agent_with_the_users_own_profile_need_a_yes(project):
    project.write_home({".mine/settings.toml": "", "src/library/a": "", ".config/ephemeral/config":
                        "[profile mine]\ncow = ~/.mine/settings.toml\ncow = ~/src/library\n"})
    found = sensitive_after(project, "mkdir .mine; echo 1 | tee .mine/x ~/.mine/* ../library/a",
                            profile="mine")
    assert found == {".mine/x", str(project.home / ".mine/settings.toml")}


@pytest.mark.bare
def test_a_clone_by_mercurial_needs_no_yes_but_its_hook_does(project):
    project.run("hg init one; hg clone -q one two", commit=True)
    script = "printf '[hooks]\\npre-status = true\\n' >>two/.hg/hgrc"
    assert sensitive_after(project, script) == {"two/.hg/hgrc"}


@pytest.fixture
def with_branch(project):
    project.git_init({".vscode/tasks.json": "{}"})
    project.host("""git switch -qc mine; git rm -q .vscode/tasks.json
                    for n in 1 2; do echo $n >.envrc; git add .envrc; git commit -qm $n; done
                    git switch -q main; git commit -q --allow-empty -m Later""")
    return project


@pytest.mark.parametrize("script, status", [
    ("git switch -q mine", 0), ("git checkout -q mine -- .envrc", 0),
    ("git rebase -q --autostash main mine", 0), ("git switch -q mine; echo 3 >.envrc", 123),
    ("echo 2 >.envrc; chmod +x .envrc", 123), ("mkdir d; echo 2 >d/.envrc", 123),
    ("rm .vscode/tasks.json", 123), ("echo 1 >.envrc", 123)])
def test_what_the_users_own_branch_has_at_that_path_needs_no_yes(with_branch, script, status):
    with_branch.run(script, commit=True, status=status)


def test_what_one_tool_installed_is_one_question(project):
    project.run("""mkdir -p .husky/_; cd .husky/_; touch h .gitignore $(seq -f hook%g 15)
                   git config core.hooksPath .husky/_""", keep=True)
    said = project.commit(status=123).err
    assert "1 sensitive change\n  .husky/_/ (17 new files) and .git/config: git hook\n" in said
    assert re.search(r"\.husky/_/\* +17 files \(git hook\)", project.summary())
    assert project.summary(all=True).count("(git hook)") == len(project.flagged("sensitive")) == 18


@pytest.mark.parametrize("make", ["git worktree add -q copy", "git clone -q . copy"])
@pytest.mark.parametrize("edit, expected", [("true", set()), ("echo 2 >.envrc", {"copy/.envrc"})])
def test_a_new_checkout_of_the_users_own_files_needs_no_yes(project, make, edit, expected):
    project.git_commit("Settings", {".envrc": "1\n", ".vscode/settings.json": "{}"})
    assert sensitive_after(project, f"{make}; cd copy; {edit}") == expected
