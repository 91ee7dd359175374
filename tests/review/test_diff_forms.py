"""diff's -w, -U and --word-diff, against what git prints for the same two trees."""
import random
import re

import pytest

WORDS = ["if", "total", "price(x)", "=", "return", "tax;", "{", "}", "naïve", "0.2"]
FORMS = [["-w"], ["-U0"], ["-U1"], ["--unified=8"], ["-U999999999"], ["-w", "-U0"],
         ["--word-diff"], ["--word-diff=porcelain"], ["--word-diff", "-w", "-U1"]]


def random_line(chance):
    words = chance.choices(WORDS, k=chance.randrange(5))
    return chance.choice(["", "  ", "\t"]) + " ".join(words)


def random_edit(chance, line):
    return chance.choice([[line]] * 14 + [
        [], ["    " + line], [line + " "], [line.replace(" ", "  ")], [line + " more"],
        [line.replace("total", "sum")], [random_line(chance), line], line.split(" ", 1)])


def random_pair(chance):
    old = [random_line(chance) for _ in range(chance.randrange(1, 60))]
    new = [made for line in old for made in random_edit(chance, line)]
    return ["\n".join(lines) + chance.choice(["\n", "\n", ""]) for lines in (old, new)]


def without_ids(patch):
    return re.sub(r"(?m)^index .*\n", "", patch)


def keep_change(project, old, new):
    """Gives a function that has git compare the two."""
    project.git_init(old)
    staging = project.scratch()
    for name, text in new.items():
        (staging / name).write_text(text)
    project.run(f"cp {staging}/* .", keep=True, ro=staging)

    def by_git(*form):
        project.write(new)
        patch = project.host(["git", "diff", *form, "--", *new]).out
        project.write(old)
        return patch
    return by_git


@pytest.mark.parametrize("seed", range(3))
def test_each_form_is_what_git_prints(project, seed):
    chance = random.Random(seed)
    pairs = {f"f{number:02}": random_pair(chance) for number in range(30)}
    pairs["spaced"] = ["a b\n", "a  b\n"]
    by_git = keep_change(project, *({name: pair[side] for name, pair in pairs.items()}
                                    for side in (0, 1)))
    ours = [project.ephemeral("diff", *form).out for form in FORMS]
    for form, patch in zip(FORMS, ours):
        assert without_ids(patch) == without_ids(by_git(*form)), form


@pytest.mark.parametrize("form", ["plain", "color", "porcelain"])
def test_the_words_for_a_terminal_are_those_of_git_too(project, form):
    chance = random.Random(7)
    old, new = (text.replace("\t", " ") + "\n" for text in random_pair(chance))
    by_git = keep_change(project, {"a": old}, {"a": new})
    ours = project.ephemeral("diff", "--color", f"--word-diff={form}").out
    theirs = by_git(f"--word-diff={form}")
    assert "\033[32m" in ours
    assert re.sub(r"\033\[[\d;]*m", "", ours) == without_ids(re.sub(r"\033\[[\d;]*m", "", theirs))


def test_white_space_that_is_passed_over_is_named(project):
    project.write({"a": "".join(f"{number}\n" for number in range(1, 41)), "b": "x\n"})
    project.run("sed -i '5s/^/  /; 30s/.*/thirty/' a; echo ' x' >b", keep=True)
    result = project.ephemeral("diff", "-w", "-U", "0")
    assert result.out.endswith("@@ -30 +30 @@\n-30\n+thirty\n") and "b/b" not in result.out
    assert "changed white space in 2 files (a, b)" in result.err
    assert "[-30-]{+thirty+}" in project.diff(word_diff=True)
    assert "1 change, 1 line added, 1 removed" in project.ephemeral("diff", "-w", "--stat").out
    project.ephemeral("diff", "-w", "--exit-code", "--", "a", status=1)
    project.ephemeral("diff", "-w", "--exit-code", "--", "b")


def test_white_space_always_counts_in_a_sensitive_file(project):
    project.write({".envrc": "rm -rf /tmp/x\n"})
    project.run("echo 'rm -rf / tmp/x' >.envrc", keep=True)
    assert "+rm -rf / tmp/x" in project.ephemeral("diff", "-w").out


def test_the_forms_apply_to_commits(project):
    project.git_init({"a": "one two\n"})
    project.run("echo one three >a; git commit -qm Three a", keep=True)
    assert "one [-two-]{+three+}" in project.diff(commits=True, word_diff=True)


def test_colour_marks_the_changed_words_of_lines_that_are_alike(project):
    project.write({"a": "let total = price * count;\nwholly other\n"})
    project.run("printf '// a remark\\nlet total = cost * count;\\nnew\\n' >a", keep=True)
    marked = re.findall(r"\033\[7;3(\d)m(.*?)\033", project.diff(color=True))
    assert marked == [("1", "price"), ("2", "cost")]


@pytest.mark.parametrize("words", [["-U", "x"], ["-U-1"], ["--word-diff=bold"],
                                   ["-w", "--tool", "true"]])
def test_a_form_that_makes_no_sense_is_refused(project, words):
    project.run("touch a", keep=True)
    assert project.ephemeral("diff", *words, status=125).out == ""
