"""The steps that wait until ephemeral can do them. To switch one on, delete its row.

A step that a SKIPPED row applies to is not taken. One that a MAY_REFUSE row applies to is taken and
judged, but may be refused although the model sees no reason.
"""
from collections import namedtuple

from .scripts import KINDS

# session is None for a script on the host. paths are a selection, or the path in conflict.
Step = namedtuple("Step", "kind session paths record", defaults=[None, (), None])
SKIPPED, MAY_REFUSE = "skipped", "may refuse"

WAITING = [
    (MAY_REFUSE, ["undo"],
     "a partial commit that took git history cannot be undone once the session has run again",
     lambda scene, step: step.record.runs != step.session.runs
     and (".git" in step.record.selection or step.record.before.git != step.record.after.git)),
    (SKIPPED, ["commit"],
     "once its git history is committed, a session's revert of the host's commits is no conflict",
     lambda scene, step: ".git" in step.paths and any(
         change.get("conflict_reason") == "reverts"
         for change in scene.project.status(step.session.name)["changes"])),
    (SKIPPED, [*KINDS, "look"],
     "a directory that the host removes during a run cannot be listed inside, if it is not watched",
     lambda scene, step: step.session and step.session.inside and any(
         path in step.session.view.tree.keys() - step.session.view.files.keys()
         for path in step.session.unshown)),
]


def waits(how, scene, step):
    """The reason of the first row that applies, or None."""
    return next((reason for row_how, kinds, reason, applies in WAITING
                 if row_how == how and step.kind in kinds and applies(scene, step)), None)
