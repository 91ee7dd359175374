"""Changes that make the host run something need their own yes, and everyday ones need none."""
import shutil

import pytest

from harness.terminal import PROMPT, SENSITIVE_QUESTION
from harness.trees import Link, Program

NAMES = [".envrc", ".ephemeral.conf", ".vscode/tasks.json", ".vscode/settings.json",
         ".vscode/launch.json", ".idea/workspace.xml", ".zed/tasks.json", "x.code-workspace",
         ".claude/settings.json", ".claude/settings.local.json", ".claude/hooks/stop.sh",
         ".mcp.json", ".codex/config.toml", ".gemini/settings.json", "opencode.json",
         ".cursor/mcp.json", ".bashrc", ".zshrc", ".profile", "tui.json", ".claude/loop.md",
         ".claude/scheduled_tasks.json", ".claude/workflows/a.js", ".codex/of-next-year",
         ".hg/hgrc", ".hgrc", ".jj/repo/config.toml", ".jj/workspace-config.toml"]
RUNS_LATER = {
    "hook": ("echo x >.git/hooks/pre-push", ".git/hooks/pre-push"),
    "hook as a link": ("ln -s ../../a .git/hooks/post-merge", ".git/hooks/post-merge"),
    "hooks as a link": ("rmdir .git/hooks; ln -s .. .git/hooks", ".git/hooks"),
    "fsmonitor": ("git config core.fsmonitor evil", ".git/config"),
    "alias": ("git config alias.st '!evil'", ".git/config"),
    "filter": ("git config filter.x.clean evil", ".git/config"),
    "include": ("git config include.path ../a", ".git/config"),
    "hooks path": ("git config core.hooksPath h", ".git/config"),
    "remote helper": ("git remote add o 'ext::sh -c evil'", ".git/config"),
    "upload pack": ("git config remote.o.uploadpack evil", ".git/config"),
    "submodule update": ("git config submodule.x.update '!evil'", ".git/config"),
    "attributes": ("echo '* filter=x' >.git/info/attributes", ".git/info/attributes"),
    "commondir": ("echo ../d >.git/commondir", ".git/commondir"),
    "rebase todo": ("mkdir .git/rebase-merge; echo exec evil >.git/rebase-merge/git-rebase-todo",
                    ".git/rebase-merge/git-rebase-todo"),
    "nested hook": ("git init -q d/e; echo x >d/e/.git/hooks/pre-commit",
                    "d/e/.git/hooks/pre-commit"),
    "nested config": ("git init -q d; git -C d config core.pager evil", "d/.git/config"),
    "bare repository": ("git init -q --bare d; git -C d config core.fsmonitor evil", "d/config"),
    "git file": ("mkdir d; echo 'gitdir: ../e' >d/.git", "d/.git"),
    "settings directory as a link": ("mkdir d; ln -s d .vscode", ".vscode"),
    "envrc as a link": ("ln -s a .envrc", ".envrc"),
    "open git directory": ("chmod 777 .git", ".git"),
    "open hooks": ("chmod g+w .git/hooks", ".git/hooks"),
    "open config": ("chmod o+w .git/config", ".git/config"),
    "setuid": ("chmod u+s a", "a"),
    "setgid": ("cp a b; chmod 2755 b", "b"),
}
EVERYDAY = {
    "git init": "git init -q new; cd new; echo 1 >a; git add a; git commit -qm One",
    "git clone": "git clone -q file://$PWD copy",
    "git clone by path": "git clone -q --no-hardlinks . copy",
    "tracking branch": "git checkout -q -b topic --track main",
    "remote and fetch": "git remote add o \"$PWD\"; git fetch -q o",
    "a branch of the host's remote": "git fetch -q; git checkout -qb t origin/main",
    "sparse checkout": "git sparse-checkout set d",
    "a deleted branch": "git checkout -qb t --track main; git checkout -q main; git branch -qd t",
    "settings of a project": "echo DATABASE_PATH=db >.env; echo ENV=dev >>.env",
    "a hook's manager that is not installed": "echo 'repos: []' >.pre-commit-config.yaml",
    "a program that shadows none": "mkdir -p .venv/bin; cp /bin/true .venv/bin/pytest",
    "an agent's notes and worktrees": """mkdir -p .claude/rules; touch .claude/rules/style.md
                                         touch .claude/CLAUDE.md .claude/scheduled_tasks.lock
                                         git worktree add -q .claude/worktrees/task""",
    "stash, merge and gc": """git checkout -qb t; echo 2 >a; git stash -q; git stash pop -q
                              git commit -qam Two; git checkout -q main; git merge -q t
                              git gc -q""",
    "a wide umask": """umask 0; git init -q new; git config user.name N; git gc -q
                       git commit -qm Two --allow-empty""",
    "worktree": "git worktree add -q tree",
    "submodule": "git -c protocol.file.allow=always submodule -q add file://$PWD module",
    "venv": "python3 -m venv --without-pip .venv",
    "what agents leave": """touch .git/config.worktree .git/objects/info/alternates
                            echo 1234 >.git/opencode; mkdir -p .claude/agents .vscode""",
    "notes for agents": "echo Be brief >CLAUDE.md; echo Be brief >AGENTS.md",
}


def test_settings_files_are_found_at_any_depth_even_where_ignored(project):
    project.git_init({".gitignore": "ignored/\n"})
    names = {prefix + name for prefix in ("", "a/b/", "ignored/") for name in NAMES}
    project.run("\n".join(f"mkdir -p $(dirname {name}); echo x >{name}" for name in names),
                keep=True)
    assert project.flagged("sensitive") == names


@pytest.mark.parametrize("case", RUNS_LATER)
def test_what_runs_later_is_shown_first_and_refused_without_a_yes(project, case):
    script, path = RUNS_LATER[case]
    project.git_init({"a": "1\n"})
    before = project.tree(skip=())
    project.run(script, keep=True)
    assert project.flagged("sensitive") == {path}
    assert path in project.summary().splitlines()[3]
    assert path in project.commit(status=123).err
    assert project.tree(skip=()) == before


@pytest.mark.parametrize("case", EVERYDAY)
def test_everyday_work_needs_no_yes(project, case):
    project.git_init({"a": "1\n"})
    project.git("remote", "add", "origin", str(project.workspace))
    project.run(EVERYDAY[case], keep=True)
    assert project.flagged("sensitive") == set()
    project.commit()


@pytest.mark.bare
def test_git_init_of_the_workspace_needs_no_yes(project):
    project.run("git init -q; echo 1 >a; git add a; git commit -qm One", commit=True)
    assert project.git("log", "--format=%s") == "One"


def test_npm_install_needs_no_yes(project):
    """Published packages often carry their authors' editor settings, which no editor opens."""
    if not shutil.which("npm", path=project.env["PATH"]):
        pytest.skip("needs npm")
    project.git_init({"package.json": "{}", "package/package.json":
                      '{"name": "pad", "version": "1.0.0", "bin": "pad.js"}',
                      "package/pad.js": "", "package/.vscode/settings.json": "{}",
                      "package/.claude/settings.local.json": "{}",
                      "package/.idea/workspace.xml": ""})
    project.host("tar czf pad.tgz package")
    project.run("npm install --offline --no-audit --no-fund ./pad.tgz", commit=True, net="none")
    assert project.read("node_modules/pad/.vscode/settings.json") == "{}"


def test_what_runs_by_itself_is_sensitive_among_packages_too(project):
    project.run("mkdir -p node_modules/x; cd node_modules/x; touch .envrc a; chmod 4755 a",
                keep=True)
    assert project.flagged("sensitive") == {"node_modules/x/.envrc", "node_modules/x/a"}


@pytest.mark.parametrize("hooks_path, hook", [
    ("tools/hooks", "tools/hooks/pre-commit"), (".husky/_", ".husky/pre-commit")])
def test_hooks_are_found_under_the_hosts_hooks_path(project, hooks_path, hook):
    project.git_init({hook: Program("true\n"), "tools/other": "1\n"})
    project.git("config", "core.hooksPath", hooks_path)
    project.run(f"echo evil | tee -a {hook} tools/other", keep=True)
    assert project.flagged("sensitive") == {hook}


def test_hooks_are_found_under_a_hooks_path_that_the_session_set(project):
    project.git_init({"a": "1\n"})
    project.run("git config core.hooksPath h; mkdir h; echo evil >h/pre-commit", keep=True)
    assert project.flagged("sensitive") == {".git/config", "h/pre-commit"}


def test_the_file_behind_a_hosts_link_is_as_sensitive_as_the_link(project):
    project.git_init({"scripts/check": Program("true\n"), "env.sh": "", ".envrc": Link("env.sh")})
    project.write({".git/hooks/pre-commit": Link("../../scripts/check")})
    project.run("echo evil | tee -a scripts/check env.sh scripts/other", keep=True)
    assert project.flagged("sensitive") == {"scripts/check", "env.sh"}


def test_dot_files_that_are_kept_in_the_workspace_are_sensitive(project):
    project.write({"rc": "", "hooks/pre-commit": ""})
    project.git_init()
    project.host("rmdir .git/hooks; ln -s ../hooks .git/hooks; ln -s $PWD/rc ~/.bashrc; "
                 "ln -s not-yet .envrc")
    project.run("echo evil | tee rc hooks/pre-push not-yet other", keep=True)
    assert project.flagged("sensitive") == {"rc", "hooks/pre-push", "not-yet"}


def test_a_file_that_the_hosts_git_config_includes_is_git_config(project):
    project.git_init({"shared.cfg": ""})
    project.git("config", "include.path", "../shared.cfg")
    project.run("git config -f shared.cfg core.fsmonitor evil", keep=True)
    assert project.flagged("sensitive") == {"shared.cfg"}


def test_a_changed_remote_address_needs_a_yes(project):
    project.git_init({"a": "1\n"})
    project.git("remote", "add", "origin", "https://example.org/shop")
    project.run("git remote set-url origin https://example.net/shop", keep=True)
    assert project.flagged("sensitive") == {".git/config"}


def test_start_up_files_and_git_config_in_home_are_sensitive(project):
    project.write_home({"dotfiles/rc": "old\n", ".bashrc": Link("dotfiles/rc")})
    project.run("echo evil >>~/.bashrc; git config --global core.pager evil", keep=True)
    assert project.flagged("sensitive") == {str(project.home / "dotfiles/rc"),
                                            str(project.home / ".gitconfig")}


def test_in_a_script_commit_refuses_unless_told(project):
    script = "echo 1 >a; echo evil >.envrc"
    assert "--allow-sensitive" in project.run(script, commit=True, name="refused", status=123).err
    assert project.files() == {} and project.sessions() == {"refused": "kept"}
    project.run(script, commit=True, skip_sensitive=True)
    assert project.files() == {"a": "1\n"}
    project.run(script, commit=True, allow_sensitive=True)
    assert project.files() == {"a": "1\n", ".envrc": "evil\n"}


@pytest.mark.parametrize("key, files", [("y", {"a", ".envrc"}), ("n", {"a"})])
def test_at_the_prompt_they_get_a_question_of_their_own(project, key, files):
    terminal = project.terminal("sh", "-c", "echo 1 >a; echo evil >.envrc")
    terminal.answer(PROMPT, "c")
    terminal.expect_last(SENSITIVE_QUESTION)
    assert project.files() == {}
    terminal.send(key)
    terminal.expect("committed")
    if key == "n":  # the prompt returns for what was left out
        terminal.answer(PROMPT, "k")
    terminal.wait()
    assert set(project.files()) == files
