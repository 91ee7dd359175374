"""Reads the ```console blocks of a page: what is typed, where, and what the screen then shows.

    # terminal 2     what follows is typed there
    $ COMMAND        typed in the shell
    > TEXT           typed in the agent
    QUESTION ? k     the key k answers a question
    ...              stands for any lines
"""
import re
from dataclasses import dataclass, field

# What differs from one run to the next: durations, times of day, sizes and git's ids.
VARYING = re.compile(r"\b(\d+m )?[\d.]+s\b|\b\d\d:\d\d\b|\b[\d.]+ [kM]?B\b|\b[0-9a-f]{7,40}\b")


@dataclass
class Step:
    terminal: str
    kind: str  # "$", ">" or "key"
    typed: str
    shown: list = field(default_factory=list)


def read(page):
    steps, terminal = [], "1"
    for block in re.findall(r"(?ms)^```console\n(.*?)^```", page):
        for line in block.splitlines():
            if named := re.fullmatch(r"# terminal (\d)", line):
                terminal = named[1]
            elif line[:2] in ("$ ", "> "):
                steps.append(Step(terminal, line[0], line[2:]))
            elif answered := re.fullmatch(r"(.*\] \w+ \?) (\w)", line):
                steps[-1].shown.append(answered[1])
                steps.append(Step(terminal, "key", answered[2]))
            else:
                steps[-1].shown.append(line)
    return steps


def comparable(lines):
    """Without blank rows, the widths of columns, and what varies."""
    rows = (" ".join(VARYING.sub("#", line).split()) for line in lines)
    return [row for row in rows if row not in ("", "│")]


def agree(shown, screen):
    pattern = "".join(r"(.*\n)*" if row == "..." else re.escape(row) + "\n"
                      for row in comparable(shown))
    return bool(re.fullmatch(pattern, "".join(row + "\n" for row in comparable(screen))))
