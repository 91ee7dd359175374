"""The least that a row can cost: the bare loops of floors.c, and their lines in the table."""
import subprocess
from pathlib import Path

from .measure import duration
from .scene import Scenes


def program(scenes: Scenes) -> Path:
    built = scenes.scratch / "floors"
    if not built.exists():
        subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-o", built,
                        Path(__file__).with_name("floors.c")], check=True)
    return built


def floor(what: str, bare: float, against: str, theirs: float) -> str:
    cells = [f"its floor: {what}", duration(bare), against, duration(theirs),
             f"{bare / theirs:.2f}x", "", ""]
    return f"| {' | '.join(cells)} |"
