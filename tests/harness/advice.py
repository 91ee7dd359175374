"""Finds the commands that a message advises, and pastes them into a shell."""
import re

COMMAND = re.compile(r"(?:: +|^ +)((?:ephemeral|git|cp|install) .*)$", re.MULTILINE)


def advised(text, *words):
    """The advised commands that have all of these words."""
    return [command for command in COMMAND.findall(text) if all(word in command for word in words)]


def paste(project, text, *words, **options):
    """Runs the one advised command that has these words."""
    (command,) = advised(text, *words)
    return project.pipeline(command, **options)
