"""Types the commands of docs/guide.md into real terminals, with the real claude, and compares what
they print with the page. Only the model is scripted."""
import json
import re
import shlex

import pytest

from harness import transcript
from harness.agents import AGENTS, end_if_open, enter_until
from harness.places import SOURCE
from harness.processes import wait_until
from harness.terminal import PROMPT, Tmux

PAGE = (SOURCE / "docs/guide.md").read_text()
CLAUDE = AGENTS["claude"]
ANSWER = "Done."
SHELL_PROMPT = re.compile(r"<command (\d+), after status (\d+)>\s*\Z")

SHOP = {
    ".gitignore": "coverage/\n",
    "package.json": '{"scripts": {"test": "node --test"}}\n',
    "src/cart.js": "exports.total = (items) => {\n"
                   "  const sum = items.reduce((sum, item) => sum + item.price, 0);\n"
                   "  return sum;\n};\n",
    "test/cart.test.js": "const { total } = require('../src/cart');\n"
                         "require('assert').equal(total([{ price: 2 }, { price: 3 }]), 5);\n",
}
# What the model has claude run for each prompt of the page.
WORK = {
    "Add a discount to the cart":
        "sed -i 's/(items) =>/(items, discount = 0) =>/; s/return sum/& * (1 - discount)/' "
        "src/cart.js; echo 'A discount is a fraction.' >NOTES.md",
    "Now test the discount":
        "sed 's/]), 5/], 0.2), 4/' test/cart.test.js >test/discount.test.js",
    "Add sales tax": "echo 'exports.withTax = (price) => price * 1.2;' >src/tax.js; "
                     "mkdir coverage; seq 99 >coverage/lcov.info",
    "Fix the price errors by rounding":
        r"sed -i 's|return \(.*\);|return Math.round(\1 * 100) / 100;|' src/cart.js",
    "Fix the price errors by counting in cents":
        "sed -i 's/item.price/item.cents/' src/cart.js; sed -i 's/price/cents/g' src/tax.js",
    "Tidy up the project": "rm -r test",
    "Write a README": "echo '# Shop' >README.md",
}


class Reader:
    """One terminal with a shell, and a model in reach."""

    def __init__(self, project):
        self.project, self.commands = project, 0
        self.model = CLAUDE.model(project, *WORK.values())
        self.model.plan.update(cues=list(WORK), answer=ANSWER)
        shell = self.model.around("env", r"PS1=<command \#, after status $?>", "HISTFILE=",
                                  "GIT_PAGER=cat", "bash", "--norc")
        self.tmux = project.owning(Tmux(shell, project.env, project.cwd,
                                        project.scratch() / "tmux", rows=50, columns=90))
        project.cleanups.callback(end_if_open, self.tmux)
        self.tmux.expect(SHELL_PROMPT)

    def has_ended(self, screen):
        prompt = SHELL_PROMPT.search(screen)
        return bool(prompt) and int(prompt[1]) > self.commands

    def output(self):
        """The lines on the screen, once the command has ended well or asks what to do."""
        screen = self.tmux.wait_for(lambda text: self.has_ended(text) or PROMPT in text)
        if self.has_ended(screen):
            assert SHELL_PROMPT.search(screen)[2] == "0", screen
        return SHELL_PROMPT.sub("", screen).splitlines()

    def command(self, line, opens_agent):
        self.commands += 1
        self.tmux.send(f"clear; {line}\r")
        if opens_agent:
            self.tmux.expect(CLAUDE.ready)
            return []
        if line != "ephemeral review":
            return self.output()
        screen = self.tmux.expect("q keep")
        self.tmux.send("q")
        self.output()
        return screen.splitlines()

    def prompt(self, text):
        self.tmux.send(text)
        self.tmux.expect(text)
        enter_until(self.tmux, lambda: text in self.model.log.read_text())
        self.tmux.wait_for(lambda screen: ANSWER in screen.partition(text)[2], "its answer")
        wait_until(lambda: all(session.get("waiting", True) for session in listed(self.project)))
        return []

    def leave(self):
        """Gives what ephemeral prints below claude's last screen."""
        self.tmux.expect(CLAUDE.ready)
        self.tmux.send(CLAUDE.quit)
        self.tmux.expect(CLAUDE.quit)
        enter_until(self.tmux, lambda: CLAUDE.quit not in self.tmux.text()
                    or "--resume" in self.tmux.text())
        lines = self.output()
        ours = [n for n, line in enumerate(lines) if line.startswith(("session ", "ephemeral: "))]
        return lines[ours[0]:] if ours else []

    def key(self, key):
        self.tmux.send(key)
        self.tmux.wait_for(self.has_ended)
        return "\n".join(self.output()).partition(PROMPT)[2].splitlines()[1:]

    def take(self, step, following):
        if step.kind == "$":
            return self.command(step.typed, opens_agent=following is not None
                                and (following.kind, following.terminal) == (">", step.terminal))
        if step.kind == "key":
            return self.key(step.typed)
        return self.leave() if step.typed == CLAUDE.quit else self.prompt(step.typed)


def listed(project):
    return json.loads(project.ephemeral("list", "--all", "--json").out)


def with_the_name_of_the_page(project, lines):
    """The first session's name is drawn at random."""
    for session in listed(project):
        if f"--name {session['session']}" not in PAGE:
            lines = [line.replace(session["session"], "brisk-otter") for line in lines]
    return lines


@pytest.mark.full
def test_the_guide_does_what_it_shows(bare_project):
    project = bare_project
    project.git_init(SHOP)
    CLAUDE.set_up(project)
    steps = transcript.read(PAGE)
    readers = {terminal: Reader(project) for terminal in {step.terminal for step in steps}}
    differences = []
    for step, following in zip(steps, [*steps[1:], None]):
        screen = with_the_name_of_the_page(project, readers[step.terminal].take(step, following))
        if not transcript.agree(step.shown, screen):
            differences += [f"{step.kind} {step.typed}", *filter(None, screen)]
    assert not differences, "the page should show:\n" + "\n".join(differences)

    assert project.sessions() == {}
    assert project.git_log() == ["Charge tax", "Give discounts", "First"]
    assert set(project.files()) == {*SHOP, "test/discount.test.js", "src/tax.js", "README.md"}
    assert "Math.round" in project.read("src/cart.js")


def test_the_commands_in_its_text_and_tables_are_valid(project):
    """With --help among them, the options are read and checked, and nothing is done."""
    commands = re.findall(r"`ephemeral ([^`]+)`", PAGE)
    assert commands
    for words in map(shlex.split, commands):
        verb, *rest = ["run", *words] if words[0].startswith("-") else words
        project.ephemeral("help", verb)
        project.ephemeral(verb, "--help", *rest)
