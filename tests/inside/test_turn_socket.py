"""What a command can get from the socket that the turn hooks use: a checkpoint, and no more."""
import json

from harness.prompting import labels

HOOK = "/run/ephemeral-turns/hook --turn"
CALLER = """if True:
    import socket, sys
    for request in eval(sys.argv[1]):
        door = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        door.connect("/run/ephemeral-turns/socket")
        door.send(request)
        print(door.recv(99999))"""


def run(project, command, **options):
    return project.run(command, keep=True, name="a", profile="claude", **options)


def test_garbage_gets_no_answer_and_the_next_turn_its_checkpoint(project):
    requests = r"[b'', b'rewind a@0', b'\0\xff' * 50000, b'../../record.json', b'bA turn']"
    answers = run(project, ["python3", "-c", CALLER, requests]).out.splitlines()
    assert answers == ["b''"] * 4 + [r"b'\x00'"]
    assert labels(project, "a") == ["A turn"]


def test_a_huge_or_broken_input_still_gives_a_checkpoint(project):
    result = run(project, f"""
        {HOOK} begins
        echo '{{"prompt": 5' | {HOOK} begins
        head -c 80000000 /dev/zero | {HOOK} begins""",
                 input=json.dumps({"prompt": "é" * 3_000_000}).encode())
    long, *others = labels(project, "a")
    assert set(long) == {"é"} and len(long) < 5000 and others == ["", ""]
    assert result.out == ""


def test_control_characters_in_a_prompt_stay_text(project):
    run(project, ["python3", "-c", CALLER, r"[b'bred\x1b[31m\r\n@9 forged\x07 \xff\xc2\x9b']"])
    (label,) = labels(project, "a")
    assert label.startswith("red")
    log = project.verb("log", "a").out
    assert all(line.isprintable() for line in log.split("\n")) and "\n@9" not in log
    project.verb("rewind", "a")
    answer = project.resume(f"echo '{{}}' | {HOOK} begins", "a", keep=True).out
    assert "forged" in answer and "\x1b" not in json.loads(answer)["additionalContext"]


def test_no_checkpoint_can_be_read_inside(project):
    result = run(project, f"""
        echo 'quince' 'jelly' >recipe; echo '{{}}' | {HOOK} begins; rm recipe
        ls /run/ephemeral-turns; test ! -e {project.state}/sessions
        grep -rlsa 'quince[ ]jelly' /run /tmp /var/tmp ~ || true""")
    assert result.out.split() == ["hook", "socket"]
    assert "+quince jelly" in project.diff("a@1")


def test_a_login_is_not_rewound(project):
    def login(name, expiry):
        return json.dumps({"claudeAiOauth": {"accessToken": name, "refreshToken": name,
                                             "expiresAt": expiry}})
    path = ".claude/.credentials.json"
    project.write_home({path: login("made-up-first", 1_000_000_000_000)})
    second = login("made-up-second", 2_000_000_000_000)
    run(project, f"echo '{{}}' | {HOOK} begins; touch tree; printf %s '{second}' >~/{path}")
    project.verb("rewind", "a")
    assert project.changes("a") == {}
    assert json.loads((project.home / path).read_text()) == json.loads(second)
    assert json.loads(project.resume(f"cat ~/{path}", "a").out) == json.loads(second)
