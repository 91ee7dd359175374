"""Whatever is wrong in a record.json, no verb crashes and the session can be discarded."""
import copy
import json
import os
import random
from contextlib import closing

import pytest

from harness.sweep_scene import Scene

SEED = os.environ.get("EPHEMERAL_TEST_SEED", "0")
SAMPLE = 5
PARTS = 4
REMOVED = object()
RULES, LAYERS = ("layout", "rules"), ("layout", "layers")
ACCESS, PATH, TYPE, LAYER = range(4)  # the first fields of a rule
# Each needs all of the record.
VERBS = ("status work", "status work --json", "diff work", "export work -o ../../../out.tar",
         "resume work -- true", "resume work", "discard work -- src",
         "commit work --allow-sensitive", "undo work")


@pytest.fixture(scope="session")
def scene():
    with closing(Scene()) as scene:
        scene.record_file = scene.state / "sessions/work/record.json"
        scene.record = json.loads(scene.record_file.read_text())
        yield scene


def get(record, keys):
    return get(record[keys[0]], keys[1:]) if keys else record


def mutated(record, keys, value):
    record = copy.deepcopy(record)
    if value is REMOVED:
        del get(record, keys[:-1])[keys[-1]]
    else:
        get(record, keys[:-1])[keys[-1]] = value
    return record


def members(value, keys=()):
    """The keys that lead to each member, at any depth. Of the hundred rules, those that differ
    only in their path from an earlier one are left out."""
    if keys == RULES:
        children = {str(rule[:PATH] + rule[TYPE:]): at for at, rule in enumerate(value)}.values()
    else:
        children = value if isinstance(value, dict) else (
            range(len(value)) if isinstance(value, list) else ())
    for child in children:
        yield (*keys, child)
        yield from members(value[child], (*keys, child))


def replacements(scene, keys, value):
    """Every path lies in the scene, since a commit may follow it."""
    if value is not None:
        yield None
    if isinstance(value, bool):
        yield not value
    elif keys[:2] == RULES and keys[3:] == (LAYER,):
        yield from set(range(-2, len(get(scene.record, LAYERS)) + 1)) - {value}
    elif isinstance(value, int):
        yield -1
    elif isinstance(value, list):
        yield from ([[]] if value else []) + ([value[::-1]] if len(value) > 1 else [])
    elif value is None or str(value).startswith("/"):
        yield from {str(scene.home / "notes"), str(scene.root / "missing"), "relative"} - {value}
    elif isinstance(value, str):
        yield ""
    if isinstance(value, (list, dict)):
        yield REMOVED


def mutations(scene):
    return [(keys, value) for keys in members(scene.record)
            for value in sorted(replacements(scene, keys, get(scene.record, keys)), key=str)]


def is_below(path, root):
    return path.startswith("/") and (path + "/").startswith(root + "/")


def is_bad(record):
    """Whether a part is missing or contradicts another. Other damage may go unnoticed."""
    try:
        layout = record["layout"]
        roots = [layer["root"] for layer in layout["layers"]]
        needs_layer = [layout["workspace"], *(item["git_dir"] for item in record["repositories"])]
        shared = [layer["root"] for layer in layout["layers"] if not layer["private"]]
        return not (
            record["format"] == 2 and record["state"] == "kept" and record["command"]
            and record["cwd"].startswith("/") and record["run"]["started"] is not None
            and all(any(is_below(path, root) for root in shared) for path in needs_layer)
            and all(any(rule[PATH] == root and rule[LAYER] == at for rule in layout["rules"])
                    for at, root in enumerate(roots))
            and all(rule[ACCESS] and rule[TYPE] and rule[PATH].startswith("/")
                    and (rule[LAYER] == -1 or (rule[LAYER] >= 0
                                               and is_below(rule[PATH], roots[rule[LAYER]])))
                    for rule in layout["rules"]))
    except (AttributeError, IndexError, KeyError, TypeError):
        return True


def try_verbs(scene, record):
    def damage():
        scene.start_state.restore()
        scene.record_file.write_text(json.dumps(record))

    damage()
    host = scene.host_state()
    assert "bystander" in scene.verb("list", status=(0, 125)).out
    for words in VERBS:
        # A resume gives the status of its command, which may now be another, or elsewhere.
        statuses = (0, 123, 125, *((1, 2, 126, 127) if words.startswith("resume") else ()))
        result = scene.ephemeral(*words.split(), status=None)
        assert result.status in ([125] if is_bad(record) else statuses), f"{words}: {result}"
        assert result.status == 0 or "ephemeral: " in result.err, f"{words}: {result}"
        if result.status == 0 and words.startswith(("resume", "discard")):
            damage()
    assert not is_bad(record) or scene.host_state() == host, "the host was changed"

    damage()
    scene.verb("gc", status=(0, 125))
    result = scene.discard("work", status=(0, 125))
    if result.status == 125:
        # The undo record of its partial commit would go too, so that has to be asked for.
        assert "ephemeral discard work --forget" in result.err, f"discard: {result}"
        assert (scene.state / "sessions/work/commits/1/applied").exists()
        scene.discard("work", forget=True)
    assert scene.sessions() == {"bystander": "kept"}
    assert scene.host_state() == host, "a discard changed the host"
    scene.assert_no_sanitizer_report()


def try_each(scene, chosen):
    assert chosen and not is_bad(scene.record)
    wrong = []
    for keys, value in chosen:
        try:
            try_verbs(scene, mutated(scene.record, keys, value))
        except AssertionError as error:
            was = get(scene.record, keys[:3] if keys[:2] == RULES else keys)
            reason = str(error).split("\nassert ")[0]
            wrong.append(f"{keys} {'removed' if value is REMOVED else f'= {value!r:.80}'}, "
                         f"in {was!r:.120}\n  {reason:.400}")
    if wrong:
        pytest.fail(f"{len(wrong)} of {len(chosen)} records\n\n" + "\n".join(wrong), pytrace=False)


def test_some_damage_to_a_record_is_survived(scene):
    try_each(scene, random.Random(SEED).sample(mutations(scene), SAMPLE))


def test_a_record_whose_parts_do_not_fit_is_refused(scene):
    rules, layers = get(scene.record, RULES), get(scene.record, LAYERS)
    workspace = (*RULES, [rule[PATH] for rule in rules].index(str(scene.workspace)))
    chosen = [((*workspace, LAYER), -1), ((*workspace, LAYER), 1), (workspace, REMOVED),
              ((*LAYERS, 0), REMOVED), (LAYERS, layers[::-1]), (("command",), []),
              (("repositories", 0, "git_dir"), str(scene.root / "missing"))]
    assert all(is_bad(mutated(scene.record, keys, value)) for keys, value in chosen)
    try_each(scene, chosen)


def test_a_damaged_session_without_commits_needs_only_a_plain_discard(scene):
    scene.start_state.restore()
    record_file = scene.state / "sessions/bystander/record.json"
    record_file.write_text(json.dumps(mutated(json.loads(record_file.read_text()), LAYERS, [])))
    assert "damaged" in scene.verb("status", "bystander", status=125).err
    scene.discard("bystander")
    assert scene.sessions() == {"work": "kept"}


@pytest.mark.full
@pytest.mark.parametrize("part", range(PARTS))
def test_any_damage_to_a_record_is_survived(scene, part):
    try_each(scene, mutations(scene)[part::PARTS])
