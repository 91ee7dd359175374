"""Completion, by pressing Tab in bash (with and without bash-completion), zsh and fish."""
import pytest

from harness import helps, trees
from harness.places import SOURCE
from harness.terminal import Terminal
from harness.trees import Link, Program

SCRIPTS = SOURCE / "contrib/completion"
BASH = "PS1='> '; bind 'set bell-style none'; "
# Each shell's start-up file and its argv. The scripts lie where `make install` would put them.
SHELLS = {
    "bash": (".bashrc", f"{BASH}. {SCRIPTS}/ephemeral.bash", ["bash"]),
    "bash-completion": (".bashrc", f"{BASH}. /usr/share/bash-completion/bash_completion", ["bash"]),
    "zsh": (".zshrc", "PS1='> '; fpath+=(~/.local/share/zsh/site-functions); "
            "autoload -U compinit; compinit -u -D", ["zsh", "-d"]),
    "fish": (".config/fish/config.fish", "function fish_prompt; echo '> '; end; "
             "set fish_greeting; set fish_autosuggestion_enabled 0", ["fish"]),
}
INSTALLED = {
    ".local/share/bash-completion/completions/ephemeral.bash": "ephemeral.bash",
    ".local/share/zsh/site-functions/_ephemeral": "_ephemeral",
    ".local/share/fish/vendor_completions.d/ephemeral.fish": "ephemeral.fish",
}
# What is typed before Tab, and the line after it.
CASES = [
    ("revie", "review"),
    ("help und", "help undo"),
    ("commit bri", "commit brisk-otter"),
    ("commit --dry-run --on-conflict host bri", "commit --dry-run --on-conflict host brisk-otter"),
    ("commit --on-conflict m", "commit --on-conflict markers"),
    ("undo --on-conflict m", "undo --on-conflict m"),
    ("rewind brisk-otter@", "rewind brisk-otter@1"),
    ("diff brisk-otter@1 bri", "diff brisk-otter@1 brisk-otter"),
    ("fork @", "fork @1"),
    ("undo b", "undo bold-heron"),
    ("status --state-dir=~/other f", "status --state-dir=~/other far-away"),
    ("diff --exit", "diff --exit-code"),
    ("--net pu", "--net public"),
    ("--net=pu", "--net=public"),
    ("--allow-host a.example:80 --profile my", "--allow-host a.example:80 --profile myagent"),
    ("--env MADE_U", "--env MADE_UP"),
    ("--hide no", r"--hide notes\ 1.txt"),
    ("--hide=no", r"--hide=notes\ 1.txt"),
    ("--workspace d", "--workspace docs/"),
    ("diff brisk-otter -- no", r"diff brisk-otter -- notes\ 1.txt"),
    ("--net=none made-up-a", "--net=none made-up-agent"),
    ("resume brisk-otter -- made-up-a", "resume brisk-otter -- made-up-agent"),
    ("made-up-agent no", r"made-up-agent notes\ 1.txt"),
    ("made-up-agent --disca", "made-up-agent --disca"),
]


def open_shell(project, name):
    start_up, text, argv = SHELLS[name]
    project.write_home({start_up: text + "\n", ".local/share/fish/generated_completions": None,
                        **{path: Link(SCRIPTS / script) for path, script in INSTALLED.items()}})
    shell = project.owning(Terminal(argv, project.env, project.cwd))
    shell.expect_last(">")
    return shell


def line_after_tab(shell, typed):
    """The mark that follows Tab shows when the shell has finished."""
    shell.send(f"ephemeral {typed}\t%")
    line = shell.expect_last("%").rstrip().splitlines()[-1]
    shell.send("\x15")
    shell.expect_last(">")
    return line.removeprefix("> ephemeral ").rstrip("% ")


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_verbs_options_values_sessions_and_commands(project, name):
    project.run("touch a", name="bold-heron", commit=True)
    project.run("touch b", name="brisk-otter")
    project.ephemeral("checkpoint")
    project.run("touch b", name="far-away", state_dir=project.home / "other")
    project.write({"notes 1.txt": "", "docs": None, "draft": ""})
    project.write_home({"bin/made-up-agent": Program("#!/bin/sh\n")})
    trees.write(project.config, {"config": "[profile myagent]\nnet = none\n"})
    project.env.update(MADE_UP="1", PATH=f"{project.home}/bin:{project.env['PATH']}")
    shell = open_shell(project, name)
    assert {typed: line_after_tab(shell, typed) for typed, _ in CASES} == dict(CASES)


def offered(project, *words):
    result = project.ephemeral("--complete", *words)
    assert result.err == ""
    return [line.split("\t")[0] for line in result.out.splitlines()[1:]]


def test_the_verbs_and_options_offered_are_those_of_the_help(project):
    verbs = helps.verbs(project)
    assert sorted(offered(project, "")) == sorted([*verbs, "help"])
    assert sorted(offered(project, "help", "")) == sorted(verbs)
    for verb in verbs:
        assert offered(project, verb, "-") == helps.flags(project, verb)
    assert offered(project, "-") == [*helps.flags(project, "run"), "--version"]


@pytest.mark.parametrize("name", ["bash", "zsh", "fish"])
@pytest.mark.full
def test_each_shell_completes_every_verb_and_flag(project, name):
    """All but the last letter is typed, of each word that no other word starts like."""
    def unique(words):
        return [word for word in words if len(word) > 2
                and sum(other.startswith(word[:-1]) for other in words) == 1]

    verbs = helps.verbs(project)
    lines = [f"help {verb}" for verb in unique(verbs)]
    lines += [f"{verb} {flag}" for verb in verbs for flag in unique(helps.flags(project, verb))]
    shell = open_shell(project, name)
    assert [line_after_tab(shell, line[:-1]) for line in lines] == lines


def test_only_a_running_session_is_offered_to_exec(project):
    project.run("touch a", name="kept")
    with project.running("pause", name="running"):
        assert offered(project, "exec", "") == ["running"]
        assert offered(project, "status", "") == ["kept", "running"]
        assert offered(project, "status", "kept", "") == ["kept", "running"]
        assert offered(project, "commit", "kept", "") == []


def test_checkpoints_are_offered_after_an_at_sign_where_a_verb_takes_them(project):
    project.run("touch a", name="otter")
    project.ephemeral("checkpoint", "-m", "one\n\x1b[2J")
    project.ephemeral("checkpoint")
    for verb in ("status", "diff", "export", "rewind", "fork"):
        assert offered(project, verb, "otter@") == ["otter@1", "otter@2"]
    assert project.ephemeral("--complete", "rewind", "@1").out == "words 0\n@1\tone \\x1b[2J\n"
    assert offered(project, "diff", "otter@1", "otter@2") == ["otter@2"]
    assert offered(project, "diff", "otter@1", "otter@2", "") == []
    assert offered(project, "commit", "otter@") == offered(project, "diff", "gone@") == []
    project.run("touch a", name="heron")
    assert offered(project, "rewind", "@") == []


def test_completion_is_silent_and_creates_nothing_whatever_is_broken(project):
    trees.write(project.config, {"config": "nonsense"})
    for words in (["status", ""], ["--nonsense", "--profile", "x"], ["--quiet=", "--=", "-"], []):
        offered(project, *words)
    assert not project.state.exists()


def test_a_name_in_a_description_is_escaped(project):
    project.cwd = project.home / "a\x1b[2J\nb"
    project.cwd.mkdir()
    project.run("touch a", name="odd")
    assert project.ephemeral("--complete", "diff", "").out.endswith(r"/a\x1b[2J\nb" + "\n")
