"""Random trees and edits, as shell scripts. So few names exist that the edits often meet."""
import itertools
import random


class Edits:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.serial = itertools.count()

    def path(self):
        return "/".join(self.random.choices("abc", k=self.random.choice([1, 2, 2, 3])))

    def line(self, templates, author):
        path = self.path()
        template = self.random.choice(templates)
        return "{ %s; } 2>/dev/null || :" % template.format(
            path=path, other=self.path(), parent=path.rpartition("/")[0] or ".",
            text=f"{author}-{next(self.serial)}",
            # The owner keeps all rights, so that the scripts can go on editing.
            mode=self.random.choice(["700", "711", "750", "755"]))

    def script(self, templates, count, author):
        return "\n".join(self.line(templates, author) for _ in range(count))

    def tree(self):
        return self.script(CREATE, 14, "old")

    def edits(self, author, most=10):
        return self.script(CREATE + CHANGE, self.random.randint(1, most), author)

    def hard_links(self):
        """These come last, because a copy-up splits the links that a file has."""
        return self.script(["test -f {path} && ln -LT {path} {other}"], 4, "")


CREATE = [
    "mkdir -p {parent}; echo {text} >{path}",
    "mkdir -p {parent}; echo {text} >{path}",
    "mkdir -p {path}",
    "ln -sT {other} {path}",
    "setfattr -n user.note -v {text} {path}",
]
CHANGE = [
    "echo {text} >>{path}",
    "echo {text} >saved; mv -T saved {path} || rm saved",
    "touch -c {path}",
    "chmod {mode} {path}",
    "rm -rf {path}",
    "rm -rf {path}; mkdir {path}",
    "rm -rf {path}; echo {text} >{path}",
    "rm -rf {path}; ln -sT {other} {path}",
    "rm -rf {other}; mv -T {path} {other}",
    # Unlike mv, these do not fall back on copying.
    "perl -e 'rename shift, shift' {path} {other}",
    "rm -rf {other}; perl -e 'rename shift, shift' {path} {other}",
    "perl -e 'rename shift, shift' {parent} {other}",
    "perl -e 'rename shift, shift' {parent} away && perl -e 'rename shift, shift' away {parent}",
    "setfattr -x user.note {path}",
]
