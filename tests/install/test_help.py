"""The help, and what is said about a mistyped option."""
import re
import shlex

import pytest

from harness import helps


def examples(text):
    first, *rows = text.partition("\n\n")[0].splitlines()
    assert first == "Examples:" and rows
    return [shlex.split(re.fullmatch(r"  ephemeral (.*?)  +\S.*", row)[1]) for row in rows]


def test_the_overview_fits_one_screen_with_the_next_prompt(project):
    shell = project.shell(rows=24, columns=80)
    shell.send("ephemeral --help\n")
    shell.expect("man ephemeral")
    overview = project.ephemeral("--help").out
    assert f"{overview}host$" in shell.expect_last("host$")
    for words in ("-h", "help", "help help", "help --help"):
        assert project.ephemeral(*words.split()).out == overview


def test_each_verb_has_a_help_of_80_columns_that_starts_with_its_own_examples(project):
    verbs = helps.verbs(project)
    for verb in verbs:
        text = project.ephemeral("help", verb).out
        assert text == project.ephemeral(verb, "--help").out
        assert max(map(len, text.splitlines())) < 80, text
        assert {words[0] if words[0] in verbs else "run" for words in examples(text)} == {verb}


def test_every_example_is_a_valid_command_line(project):
    """With --help among them, the options are read and checked, and nothing is done."""
    verbs = helps.verbs(project)
    for page in [[], *([verb] for verb in verbs)]:
        for words in examples(project.ephemeral("help", *page).out):
            verb, *rest = words if words[0] in verbs else ["run", *words]
            project.ephemeral(verb, "--help", *rest)


def test_the_options_of_a_run_are_in_groups(project):
    text = project.ephemeral("help", "run").out
    groups = dict(re.findall(r"(?m)^(\w.*):\n((?:  .*\n)+)", text))
    for heading, flag in {"How the run ends": "--discard", "The session": "--from",
                          "Limits": "--max-memory", "What the command sees": "--ro",
                          "Variables and keys": "--secret", "The network": "--allow-host",
                          "The commit at the end": "--on-conflict", "General": "--quiet"}.items():
        assert f"  {flag}" in groups[heading]


def test_an_option_without_effect_is_not_offered_and_is_still_taken(project):
    offering = {verb for verb in helps.verbs(project) if "--color" in helps.flags(project, verb)}
    assert offering == {"run", "resume", "status", "diff", "review", "import"}
    assert "--quiet" not in helps.flags(project, "list") + helps.flags(project, "policy")
    assert "--live" not in helps.flags(project, "resume")
    project.run("touch a", name="otter")
    assert "otter" in project.ephemeral("list", "--quiet", "--color").out
    assert project.ephemeral("policy", "--quiet").out == project.ephemeral("policy").out
    project.commit(color=True)
    assert project.files() == {"a": ""}


@pytest.mark.parametrize("typed, meant", [
    ("--memory", "--max-memory"), ("--mem", "--max-memory"), ("--cpus", "--max-cpus"),
    ("--cpu", "--max-cpus"), ("--disk", "--max-disk"), ("--time", "--timeout"),
    ("--comit", "--commit"), ("--network", "--net")])
def test_a_mistyped_option_gets_the_one_that_was_meant(project, typed, meant):
    assert f"did you mean {meant}?" in project.ephemeral(typed, "1", "true", status=125).err


def test_a_size_may_be_written_as_kubernetes_writes_it(project):
    """The least is 16M, which tells how much each spelling stands for."""
    for size in ("8Gi", "16Mi", "16384Ki", "1Ti"):
        project.ephemeral("policy", "--max-memory", size)
    for size in ("15Mi", "16383Ki"):
        assert "too little" in project.ephemeral("policy", "--max-memory", size, status=125).err


@pytest.mark.parametrize("words, hint", [
    ("stauts", "did you mean: ephemeral status"), ("comit", "did you mean: ephemeral commit"),
    ("--quiet list", "a verb goes before its options: ephemeral list ..."), ("nonesuch", None)])
def test_a_mistyped_or_misplaced_verb_gets_a_hint(project, words, hint):
    first, *rest = project.ephemeral(*words.split(), status=127).err.splitlines()
    assert first.endswith("command not found")
    assert rest == ([f"  {hint}"] if hint else [])
    assert project.sessions() == {}
