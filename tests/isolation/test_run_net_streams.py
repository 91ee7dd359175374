"""The proxy under crowds, slow and vanishing peers, and requests that are too big or malformed."""
import ctypes
import hashlib
import os
import random
import resource
import select
import socket
import struct
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from harness.internet import LOOPBACK, PROXY_PORT, Internet, read_all, read_head
from harness.processes import wait_until

CONNECT = b"CONNECT shop.example:80 HTTP/1.1\r\n\r\n"
PIDFD_GETFD = 438


class Scene:
    def __init__(self, project, **options):
        self.internet = project.owning(Internet(project))
        self.listener = self.internet.listen(80)
        self.sandbox = self.internet.sandbox(allow_host=["shop.example", "other.example:81"],
                                             **options)
        self.pair()  # from here on the proxy has all its own descriptors
        launcher = self.sandbox.keeper.pid
        children = Path(f"/proc/{launcher}/task/{launcher}/children").read_text().split()
        (self.proxy,) = [path for path in (Path("/proc", child) for child in children)
                         if "anon_inode:[eventpoll]" in descriptors(path)]

    def accept(self):
        return self.internet.accept(self.listener)

    def pair(self):
        return self.sandbox.tunnel("shop.example:80"), self.accept()

    def sockets(self):
        return sum(name.startswith("socket:") for name in descriptors(self.proxy))

    def assert_serves(self):
        client, server = self.pair()
        client.sendall(b"still there?")
        assert server.recv(100) == b"still there?"
        client.close()
        server.close()


def descriptors(process):
    names = []
    with suppress(PermissionError):
        for path in (process / "fd").iterdir():
            with suppress(FileNotFoundError):
                names.append(os.readlink(path))
    return names


def borrow(pid, number):
    """A copy of another process's socket."""
    with open(os.pidfd_open(pid), "rb") as process:
        return socket.socket(fileno=ctypes.CDLL(None).syscall(PIDFD_GETFD, process.fileno(),
                                                              number, 0))


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def fill(connection):
    """Sends until no more is taken. Gives what was sent."""
    block, sent = os.urandom(1 << 16), []
    while select.select([], [connection], [], 0.05)[1]:
        sent.append(block[:connection.send(block)])
        assert len(sent) < 2000, "it takes everything"
    return b"".join(sent)


@pytest.fixture
def scene(project):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return Scene(project)


def test_500_connections_at_once(scene):
    before = scene.sockets()
    clients = [scene.sandbox.ask(CONNECT + b"%03d" % number) for number in range(500)]
    servers = [scene.accept() for _ in clients]
    for server in servers:
        server.sendall(b"to " + server.recv(3))
    for number, client in enumerate(clients):
        assert b" 200 " in read_head(client) and client.recv(100) == b"to %03d" % number
    assert scene.sockets() == before + 1000
    for end in clients + servers:
        end.close()
    wait_until(lambda: scene.sockets() == before)


def test_with_open_and_stalled_streams_it_sleeps_without_any_timer(scene):
    """So it uses no processor time, and a stream may be silent for an hour."""
    scene.sandbox.ask(b"CONNECT half")
    fill(scene.pair()[0])
    scene.pair()[1].shutdown(socket.SHUT_WR)

    def waits_for_ever():
        call = (scene.proxy / "syscall").read_text().split()
        return len(call) > 4 and call[3] == "0x1" and call[4].endswith("ffffffff")

    wait_until(waits_for_ever)


def test_readers_that_stall_hold_up_only_their_own_writers(scene):
    pairs = [scene.pair() for _ in range(6)]  # more than there are pipes
    sent = [fill(server) for _, server in pairs]
    scene.assert_serves()
    for (client, server), data in zip(pairs, sent):
        server.close()
        assert hashlib.sha1(read_all(client)).digest() == hashlib.sha1(data).digest()


def test_bytes_for_a_reader_that_vanished_reach_nobody_else(scene):
    before = scene.sockets()
    client, server = scene.pair()
    fill(server)
    reset(client)
    wait_until(lambda: scene.sockets() == before)
    client, server = scene.pair()
    data = fill(server)
    server.close()
    assert read_all(client) == data


def test_both_directions_carry_bulk_at_once(scene):
    data = random.Random(1).randbytes(20 << 20)
    ends, received = scene.pair(), []

    def send(end):
        end.sendall(data)
        end.shutdown(socket.SHUT_WR)

    threads = [threading.Thread(target=work, args=[end]) for end in ends
               for work in (send, lambda end: received.append(read_all(end) == data))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert received == [True, True]


@pytest.mark.parametrize("first", [0, 1], ids=["client", "server"])
def test_a_half_closed_peer_still_gets_its_answer(scene, first):
    ends = scene.pair()
    ends[first].sendall(b"question")
    ends[first].shutdown(socket.SHUT_WR)
    assert read_all(ends[1 - first]) == b"question"
    ends[1 - first].sendall(b"answer")
    ends[1 - first].close()
    assert read_all(ends[first]) == b"answer"


@pytest.mark.parametrize("first", [0, 1], ids=["client", "server"])
def test_a_reset_does_not_pass_for_the_end_and_frees_the_connection(scene, first):
    before = scene.sockets()
    ends = scene.pair()
    reset(ends[first])
    with pytest.raises(ConnectionResetError):
        ends[1 - first].recv(1)
    ends = scene.pair()
    ends[first].shutdown(socket.SHUT_WR)
    assert read_all(ends[1 - first]) == b""
    reset(ends[first])
    wait_until(lambda: scene.sockets() == before)


def test_a_connection_that_has_ended_is_not_watched_while_its_sockets_live_on(scene):
    """Init holds each socket that it makes for a moment longer. Here the test does."""
    def watched():
        text = (scene.proxy / "fdinfo" / epoll.name).read_text()
        return {int(line.split()[1]) for line in text.splitlines() if line.startswith("tfd:")}

    (epoll,) = [path for path in (scene.proxy / "fd").iterdir() if "eventpoll" in os.readlink(path)]
    before, sockets = watched(), scene.sockets()
    client, server = scene.pair()
    client.sendall(b"?")
    assert server.recv(1) == b"?"
    copies = [borrow(int(scene.proxy.name), number) for number in watched() - before]
    assert len(copies) == 2
    reset(client)
    wait_until(lambda: scene.sockets() == sockets)
    assert watched() == before
    for copy in copies:
        copy.close()
    scene.assert_serves()


def test_a_request_may_trickle_in_while_others_are_served(scene):
    slow = scene.sandbox.connect(PROXY_PORT)
    slow.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for byte in CONNECT[:-1]:
        slow.send(bytes([byte]))
    scene.assert_serves()
    slow.send(CONNECT[-1:])
    assert b" 200 " in read_head(slow)


def test_a_server_that_never_answers_holds_up_nobody_and_is_logged(scene):
    full = scene.internet.listen(81, backlog=0)
    scene.internet.socket().connect(full.getsockname())
    for _ in range(300):  # more than there are threads
        scene.sandbox.ask(b"CONNECT other.example:81 HTTP/1.1\r\n\r\n")
    scene.assert_serves()
    assert "no answer before the run ended" in scene.sandbox.end()


def test_requests_that_are_too_big_or_malformed_are_refused(scene):
    before = scene.sockets()
    for request, status in [
            (b"GET http://shop.example/ HTTP/1.1\r\nX: " + b"x" * (20 << 20), 431),
            (b"GET http://shop.example/ HTTP/1.1\r\n" + b"X: y\r\n" * 20000 + b"\r\n", 431),
            (b"GET / HTTP/1.1\r\nHost: shop.example\r\n\r\n", 400),
            (b"GET http://shop.example@other.example/ HTTP/1.1\r\n\r\n", 400),
            (b"CONNECT shop.example\0.other.example:80 HTTP/1.1\r\n\r\n", 400),
            (b"POST http://other.example/ HTTP/1.1\r\nContent-Length: 20000000\r\n\r\n"
             + b"x" * 20000000, 403)]:
        with scene.sandbox.ask(request) as client:
            assert read_all(client).startswith(b"HTTP/1.1 %d " % status)
    scene.sandbox.ask(b"CONNECT shop.exa").close()
    wait_until(lambda: scene.sockets() == before)
    assert not select.select([scene.listener], [], [], 0)[0]


def test_when_it_is_full_idle_clients_give_way_and_streams_do_not(project):
    scene = Scene(project, before=["prlimit", "--nofile=200"])
    for _ in range(300):
        scene.sandbox.connect(PROXY_PORT)
    scene.assert_serves()
    pairs = []
    while b" 200 " in read_head(client := scene.sandbox.ask(CONNECT)):
        pairs.append((client, scene.accept()))
    assert b"too many connections" in read_all(client) and len(pairs) > 50
    for client, server in pairs:
        client.close()
        assert read_all(server) == b""
        server.close()
    wait_until(lambda: scene.sockets() < 20)
    scene.assert_serves()


def test_a_plain_request_goes_where_its_url_says_and_ends_the_connection(scene):
    client = scene.sandbox.ask(
        b"PUT http://SHOP.example:80?q HTTP/1.1\r\nHost: other.example\r\nContent-Length: 2\r\n"
        b"Proxy-Authorization: mine\r\nConnection: keep-alive\r\nExpect: 100-continue\r\n\r\n")
    server = scene.accept()
    assert read_head(server) == (b"PUT /?q HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 2\r\n"
                                 b"Expect: 100-continue\r\nConnection: close\r\n\r\n")
    server.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    assert read_head(client) == b"HTTP/1.1 100 Continue\r\n\r\n"
    client.sendall(b"okGET http://other.example/ HTTP/1.1\r\n\r\n")
    server.sendall(b"HTTP/1.1 200 OK\r\nConnection: keep-alive\r\n\r\nfirst event")
    assert read_head(client) == b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"
    assert client.recv(100) == b"first event"
    client.close()
    assert read_all(server) == b"ok"


def test_an_upgraded_request_becomes_a_stream(scene):
    client = scene.sandbox.ask(b"GET http://shop.example/ HTTP/1.1\r\nConnection: Upgrade\r\n"
                               b"Upgrade: websocket\r\n\r\n")
    server = scene.accept()
    assert b"Connection: Upgrade" in read_head(server)
    switch = b"HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
    server.sendall(switch)
    assert read_head(client) == switch
    client.sendall(b"frame")
    assert server.recv(100) == b"frame"


def test_the_proxy_ends_with_a_launcher_that_is_killed(project):
    scene = Scene(project, publish=3000)
    _, server = scene.pair()
    scene.sandbox.keeper.kill()
    scene.sandbox.keeper.communicate()
    assert read_all(server) == b""
    assert "shop.example:80" in project.summary()
    scene.internet.listen(3000, LOOPBACK)
