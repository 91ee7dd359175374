"""Taking medians side by side, and the lines of the table."""
import statistics
from typing import TYPE_CHECKING, Callable, Iterator

if TYPE_CHECKING:
    from .scene import Scenes

Row = Callable[["Scenes"], Iterator[str]]

HEADING = ("| what | ephemeral | against | | ratio | target | holds |\n"
           "|---|--:|---|--:|--:|---|---|")


class Unmeasurable(Exception):
    """A tool is missing, or a command failed or did not do its work."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unmeasurable(otherwise)


def medians(rounds: int, *sides: Callable[[], float]) -> list[float]:
    """Each side gives its seconds. They take turns, and each round begins with another."""
    samples: list[list[float]] = [[] for _ in sides]
    for turn in range(rounds):
        for offset in range(len(sides)):
            index = (turn + offset) % len(sides)
            samples[index].append(sides[index]())
    return [statistics.median(taken) for taken in samples]


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f} ms"


def line(what: str, ours: str, against: str = "", theirs: str = "", ratio: float | None = None, *,
         target: str, holds: bool) -> str:
    cells = [what, ours, against, theirs, "" if ratio is None else f"{ratio:.2f}x", target,
             "yes" if holds else "**no**"]
    return f"| {' | '.join(cells)} |"


def compare(what: str, ours: float, against: str, theirs: float, at_most: float) -> str:
    return line(what, duration(ours), against, duration(theirs), ours / theirs,
                target=f"at most {at_most:g}x", holds=ours <= at_most * theirs)


def floor_line(what: str, floor: float, against: str, theirs: float) -> str:
    """The least that the row above could take. It has no target."""
    return (f"| floor: {what} | {duration(floor)} | {against} | {duration(theirs)} | "
            f"{floor / theirs:.2f}x | | |")
