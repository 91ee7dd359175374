"""What the program's help says, as lists."""
import re


def verbs(project):
    rows = re.findall(r"(?m)^To [a-z ]+: +(.*)", project.ephemeral("--help").out)
    return [verb for row in rows for verb in row.split()]


def flags(project, verb):
    """Each long flag, followed by its short form if it has one."""
    rows = re.findall(r"(?m)^  (--[a-z-]+)(?:, (-\w))?", project.ephemeral("help", verb).out)
    return [flag for row in rows for flag in row if flag]
