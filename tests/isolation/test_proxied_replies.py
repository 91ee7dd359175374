"""--secret: what comes back has the placeholder, arrives whole, and does not wait."""
import base64
import gzip
import hashlib
import json
import os
import sys
import threading
import urllib.parse
import zlib

import pytest

from harness.far_side import MARK, VALUE, FarSide, trusting
from harness.internet import Internet
from harness.processes import PATIENCE

SECRET = "TOKEN@shop.example"
CURL = 'curl -fsS -H "X-Key: $TOKEN"'
CONNECT = """
import os, socket, ssl
key = os.environ["TOKEN"]
tls = ssl.create_default_context().wrap_socket(socket.create_connection(("shop.example", 443)),
                                               server_hostname="shop.example")
replies = tls.makefile("rb")
def ask(line, *fields):
    lines = [line, "Host: shop.example", f"X-Key: {key}", *fields, "", ""]
    tls.sendall("\\r\\n".join(lines).encode())
def head():
    return b"".join(iter(replies.readline, b"\\r\\n")).decode()
"""


@pytest.fixture
def far(project):
    internet = project.owning(Internet(project))
    return FarSide(internet, trusting(project, internet))


def python(project, script):
    return project.run([sys.executable, "-c", CONNECT + script], secret=SECRET).out


def whole(request, text):
    request.reply(text)


def in_pieces(request, text):
    request.head(200, {"Transfer-Encoding": "chunked"})
    for byte in text:
        request.chunk(bytes([byte]))
    request.wfile.write(b"0\r\nX-Trailer: " + text + b"\r\n\r\n")


def until_the_close(request, text):
    request.head(200, {"Connection": "close"})
    request.wfile.write(text)
    request.connection.unwrap()


def gzipped(request, text):
    request.reply(gzip.compress(text[:20]) + gzip.compress(text[20:]),
                  fields={"Content-Encoding": "gzip"})


def deflated(request, text):
    request.reply(zlib.compress(text), fields={"Content-Encoding": "deflate"})


@pytest.mark.parametrize("send", [whole, in_pieces, until_the_close, gzipped, deflated])
def test_an_echo_in_the_body_is_replaced(project, far, send):
    far.answer = lambda request: send(request, f"<{request.headers['X-Key'] * 2}> ghp_M".encode())
    out = project.run(f"echo $TOKEN; {CURL} -D head --compressed https://shop.example/",
                      secret=SECRET, commit=True).out
    placeholder, body = out.split("\n")
    assert far.values("X-Key") == [VALUE] and body == f"<{placeholder * 2}> ghp_M"
    assert VALUE not in project.read("head")


def test_an_echo_in_the_head_is_replaced(project, far):
    def answer(request):
        request.wfile.write(f"HTTP/1.1 103 {VALUE}\r\nLink: {VALUE}\r\n\r\n".encode())
        request.reply(fields={"Set-Cookie": f"key={VALUE}", VALUE: "x"})

    far.answer = answer
    out = project.run(f"{CURL} -i https://shop.example/", secret=SECRET).out
    assert out.count(MARK) == 4 and VALUE not in out


@pytest.mark.parametrize("encode, decode", [
    (lambda text: json.dumps(text).replace("/", "\\/"), json.loads),
    (json.dumps, json.loads),
    (lambda text: urllib.parse.quote(text, safe=""), urllib.parse.unquote),
    *[(lambda text, before=before: base64.b64encode(f"{before}{text}".encode()).decode(),
       lambda text: base64.b64decode(text).decode("latin-1")) for before in ("", "a", "ab")]])
def test_an_echo_in_a_common_encoding_is_replaced(project, far, encode, decode):
    project.env.update(TOKEN='Made0Up1For2The3Tests4/Only+5a"bcdefXYZ=')
    far.answer = lambda request: request.reply(encode(request.headers["X-Key"]).encode())
    text = decode(project.run(f"{CURL} https://shop.example/", secret=SECRET).out)
    assert MARK[1:] in text and "Tests" not in text and "Only" not in text


def test_a_reply_that_cannot_be_searched_is_not_passed_on(project, far):
    far.answer = lambda request: request.reply(VALUE.encode(), fields={"Content-Encoding": "br"})
    result = project.run(f"! {CURL} -H 'Accept-Encoding: br, zstd' https://shop.example/",
                         secret=SECRET)
    assert result.out == "" and "compressed in a way that was not asked for" in result.err
    assert far.values("Accept-Encoding") == ["identity"]


@pytest.mark.parametrize("fields, start", [
    ({"Content-Length": 100}, b"some"), ({"Transfer-Encoding": "chunked"}, b"4\r\nsome\r\n"),
    ({"Content-Encoding": "gzip", "Content-Length": 20}, gzip.compress(os.urandom(99))[:20])],
    ids=["counted", "chunked", "packed"])
def test_a_reply_that_is_cut_short_is_seen_to_be(project, far, fields, start):
    def answer(request):
        request.head(200, fields)
        request.wfile.write(start)
        request.close_connection = True

    far.answer = answer
    project.run(f"{CURL} --compressed https://shop.example/", secret=SECRET, status=(18, 56))


def test_each_part_of_a_stream_arrives_before_the_next_is_sent(project, far):
    """Some end as the secret begins."""
    parts, has_come = [b"data: 1\n\n", b"ping", b"ghp_", b"x" * 5], threading.Semaphore(0)

    def answer(request):
        if request.path == "/came":
            has_come.release()
            return request.reply()
        request.head(200, {"Transfer-Encoding": "chunked"})
        for part in parts:
            request.chunk(part)
            assert has_come.acquire(timeout=PATIENCE)
        return request.chunk(b"")

    far.answer = answer
    out = project.run([sys.executable, "-c", f"""if True:
        from urllib.request import urlopen
        stream = urlopen("https://shop.example/")
        for part in {parts}:
            print(stream.read(len(part)) == part)
            urlopen("https://shop.example/came").read()
        """], secret=SECRET).out
    assert out == "True\n" * len(parts)


def test_large_bodies_pass_whole_in_both_directions(project, far):
    (project.workspace / "big").write_bytes(os.urandom(20 << 20))
    far.answer = lambda request: request.reply(request.body())
    project.run(f"""{CURL} --data-binary @big https://shop.example/ | cmp - big
                    {CURL} -T - https://shop.example/x <big | cmp - big""", secret=SECRET)
    assert far.values("X-Key") == [VALUE] * 2


def test_a_small_packed_reply_may_unpack_to_much(project, far):
    packed = gzip.compress(bytes(1 << 20)) * 200
    far.answer = lambda request: request.reply(packed, fields={"Content-Encoding": "gzip"})
    out = project.run(f"{CURL} --compressed https://shop.example/ | wc -c", secret=SECRET).out
    assert int(out) == 200 << 20 and far.values("Accept-Encoding") == ["gzip"]


def test_every_request_of_a_connection_gets_the_value(project, far):
    def answer(request):
        if request.path == "/same":
            request.head(304, {"Content-Length": 77})
        else:
            request.reply(request.body() + request.headers["X-Key"].encode())

    far.answer = answer
    out = python(project, """
ask("HEAD / HTTP/1.1")
ask("GET /same HTTP/1.1")
ask("GET / HTTP/1.1", "Connection: Upgrade", "Upgrade: h2c", "Empty:")
ask("POST / HTTP/1.1", "Transfer-Encoding: chunked")
tls.sendall(b"2;x=y\\r\\nhi\\r\\n0\\r\\nTrailer: t\\r\\n\\r\\n")
ask("GET / HTTP/1.1", "Connection: close")
print(replies.read().decode())
""")
    assert far.values("X-Key") == [VALUE] * 5 and far.values("Upgrade") == [None] * 5
    assert far.values("Empty")[2] == ""
    assert (out.count("HTTP/1.1 "), out.count(MARK), out.count("\r\nhighp_")) == (5, 3, 1)


@pytest.mark.parametrize("fields", [
    ["Content-Length: 1", "Transfer-Encoding: chunked"], ["Content-Length: 1", "Content-Length: 2"],
    ["Host : other.example"], ["Transfer-Encoding: gzip"], ["X: a\rHost: other.example"],
    ["X: " + "a" * 100_000]], ids=lambda fields: fields[-1][:20])
def test_a_request_with_two_readings_is_refused(project, far, fields):
    out = python(project, f"ask('POST / HTTP/1.1', *{fields}); print(head())")
    assert out.startswith("HTTP/1.1 400") and far.heard == []


def frame(payload, first=0x81):
    size = len(payload)
    return bytes([first, *([size] if size < 126 else [126, *size.to_bytes(2, "big")])]) + payload


def test_a_websocket_passes_and_its_echo_is_replaced(project, far):
    def answer(request):
        digest = hashlib.sha1(request.headers["Sec-WebSocket-Key"].encode()).digest()
        request.head(101, {"Upgrade": "websocket", "Connection": "Upgrade",
                           "Sec-WebSocket-Accept": base64.b64encode(digest).decode()})
        for reply in frame(b"ghp_Made"), frame(b"." * 200 + VALUE.encode()):
            assert request.rfile.read(6) == b"\x81\x80mask"
            request.wfile.write(reply)
        request.close_connection = True

    far.answer = answer
    out = python(project, """
ask("GET / HTTP/1.1", "Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Key: k",
    "Sec-WebSocket-Extensions: permessage-deflate")
print(head().split()[1])
tls.sendall(b"\\x81\\x80mask")
print(replies.read(10) == b"\\x81\\x08ghp_Made")
tls.sendall(b"\\x81\\x80mask")
print(replies.read(244)[4:] == b"." * 200 + key.encode())
""")
    assert out == "101\nTrue\nTrue\n" and far.values("X-Key") == [VALUE]
    assert far.values("Sec-WebSocket-Extensions") == [None]


def test_a_refused_websocket_ends_its_connection(project, far):
    far.answer = lambda request: request.reply(status=426)
    out = python(project, """
ask("GET / HTTP/1.1", "Connection: Upgrade", "Upgrade: websocket")
print(replies.read().decode())
""")
    assert "426" in out and "Connection: close" in out


def test_many_connections_at_once(project, far):
    out = project.run(f"{CURL} --parallel --parallel-immediate 'https://shop.example/[1-200]'",
                      secret=SECRET).out
    assert out == "ok\n" * 200 and far.values("X-Key") == [VALUE] * 200
