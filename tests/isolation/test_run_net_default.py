"""With no flag, every program reaches public addresses, and nothing else."""
import errno
import re
import select
import socket
import struct
import sys
import threading

import pytest

from harness import machines
from harness.internet import (LOOPBACK, OWN, OWN_6, PRIVATE, PRIVATE_6, PUBLIC, PUBLIC_6, SILENT,
                              VPN, Internet, read_all)
from harness.places import in_namespace
from harness.processes import PATIENCE

SANDBOX = "192.0.0.2"


@pytest.fixture
def internet(project):
    return project.owning(Internet(project))


def fetch(host, port):
    return f"cat </dev/tcp/{host}/{port} 2>/dev/null || echo refused"


def greet(client):
    client.sendall(b"hello\n")


def test_public_addresses_are_open_and_all_others_closed(project, internet):
    expected = {PUBLIC: True, PUBLIC_6: True} | dict.fromkeys(
        [PRIVATE, PRIVATE_6, OWN, OWN_6, LOOPBACK, "::1", VPN], False)
    listeners = {address: internet.listen(7000, address) for address in expected}
    sandbox = internet.sandbox()
    assert {address: sandbox.reaches(7000, address) for address in expected} == expected
    assert {address: bool(select.select([listener], [], [], 0)[0])
            for address, listener in listeners.items()} == expected
    summary = sandbox.end()
    assert re.search(rf"denied +{PRIVATE}:7000 +--net public --allow-host {PRIVATE}:7000", summary)
    assert re.search(r"denied +localhost:7000 +--host-port 7000", summary)


@pytest.mark.parametrize("address", [PUBLIC, PUBLIC_6])
def test_both_ends_have_an_ordinary_connection(internet, address):
    listener = internet.listen(7000, address)
    client = internet.sandbox().connect(7000, address)
    server, sent = internet.accept(listener), bytes(range(256)) * 40_000
    assert client.getpeername()[:2] == (address, 7000)
    threading.Thread(target=lambda: (client.sendall(sent), client.shutdown(1)), daemon=True).start()
    assert read_all(server) == sent
    server.sendall(b"after the half close")
    server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert client.recv(100) == b"after the half close"
    server.close()
    with pytest.raises(ConnectionResetError):
        client.recv(1)


def test_connect_succeeds_only_once_the_real_connection_has(project, internet):
    sandbox = internet.sandbox(keep=True)
    assert not sandbox.reaches(7001, PUBLIC)
    waiting = sandbox.socket()
    waiting.setblocking(False)
    assert waiting.connect_ex((SILENT, 7000)) == errno.EINPROGRESS
    internet.listen(7000)
    assert sandbox.reaches(7000, PUBLIC), "a silent host holds up no other"
    assert select.select([], [waiting], [], 1.2)[1] == []  # past the first repeated SYN
    sandbox.end()
    outcomes = {(item["host"], item["port"]): (item["outcome"], item["count"])
                for item in project.status()["connections"]}
    assert outcomes == {(PUBLIC, 7001): ("failed", 1), (SILENT, 7000): ("failed", 1),
                        (PUBLIC, 7000): ("reached", 1)}


@pytest.mark.parametrize("first", [PRIVATE, "44.44.44.9"], ids=["denied", "unreachable"])
def test_a_names_second_address_is_tried(project, internet, first):
    internet.name_server(lambda _: [first, PUBLIC])
    internet.serve(7000, greet)
    private = internet.serve(7000, greet, PRIVATE)
    script = """
import socket
found = [item[4] for item in socket.getaddrinfo("two.example", 7000, type=socket.SOCK_STREAM)]
for address in sorted(found, key=lambda address: address[0].endswith("44.44.44.1")):
    print(socket.socket().connect_ex(address))"""
    assert project.run([sys.executable, "-c", script]).out == f"{errno.ECONNREFUSED}\n0\n"
    assert not private


@pytest.mark.parametrize("any_address, address", [("0.0.0.0", PUBLIC), ("::", PUBLIC_6)])
def test_a_server_inside_on_the_same_port_is_not_in_the_way(internet, any_address, address):
    internet.serve(7000, greet, address)
    internet.listen(7001, address)
    sandbox = internet.sandbox()
    own = sandbox.listen(7000, any_address)
    assert read_all(sandbox.connect(7000, address)) == b"hello\n"
    assert select.select([own], [], [], 0)[0] == []
    sandbox.connect(7001, address)
    assert sandbox.listen(7001, any_address)


@pytest.mark.parametrize("address", [PUBLIC, PUBLIC_6, PRIVATE])
def test_a_datagram_is_refused_at_once(internet, address):
    server = internet.socket(address, 443, socket.SOCK_DGRAM)
    client = internet.sandbox().socket(address, kind=socket.SOCK_DGRAM)
    client.connect((address, 443))
    client.send(b"QUIC")
    with pytest.raises(ConnectionRefusedError):
        client.recv(1)
    assert select.select([server], [], [], 0)[0] == []


def test_a_hosts_abstract_socket_is_closed(project):
    name = f"\0{project.root}"
    script = f"import socket; print(socket.socket(socket.AF_UNIX).connect_ex({name!r}))"
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(name)
        server.listen()
        assert project.run([sys.executable, "-c", script]).out == f"{errno.ECONNREFUSED}\n"


def test_a_databases_socket_in_opt_is_closed(project):
    opt = project.scratch()
    (opt / "lampp").mkdir()
    machines.move_into(project, in_namespace("--mount", f"mount --bind {opt} /opt"))
    script = "import socket; print(socket.socket(socket.AF_UNIX).connect_ex('/opt/lampp/sock'))"
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{opt}/lampp/sock")
        server.listen()
        assert project.run([sys.executable, "-c", script]).out == f"{errno.ECONNREFUSED}\n"


def test_it_works_in_a_container(project, internet):
    internet.serve(7000, greet)
    private = internet.serve(7000, greet, PRIVATE)
    project.env["EPHEMERAL_STATE_DIR"] = "/state"
    container = machines.with_overlay_root(project, {"/state": project.scratch()})
    machines.move_into(project, [*internet.enter, *container])
    script = f"{fetch('shop.example', 7000)}; {fetch('intranet.example', 7000)}"
    assert project.run(["bash", "-c", script], discard=True).out == "hello\nrefused\n"
    assert not private


def test_a_loopback_port_is_named_only_if_the_host_alone_listens_there(internet):
    for port in 5432, 7000:
        internet.listen(port, LOOPBACK)
    sandbox = internet.sandbox()
    sandbox.listen(7000, LOOPBACK)
    assert not any([sandbox.reaches(5432), sandbox.reaches(5433), sandbox.reaches(7000, "::1")])
    assert re.findall(r"denied +(\S+)", sandbox.end()) == ["localhost:5432"]


def test_a_vpns_made_up_address_works_for_the_name_that_it_stands_for(project, internet):
    internet.name_server(lambda _: [VPN])
    internet.serve(7000, greet, VPN)
    script = "; ".join(fetch(host, 7000) for host in (VPN, "wiki.internal", "far.example"))
    assert project.run(["bash", "-c", script]).out.split() == ["refused", "refused", "hello"]


def test_a_listed_host_needs_no_proxy_setting(project, internet):
    internet.serve(7000, greet)
    script = "; ".join(fetch(host, 7000) for host in (PUBLIC, "shop.example", "other.example"))
    for listed, expected in [("shop.example", "refused hello refused"),
                             (PUBLIC, "hello refused refused")]:
        assert project.run(["bash", "-c", script],
                           allow_host=f"{listed}:7000").out.split() == expected.split()


def test_a_name_that_is_not_listed_is_denied_by_name_and_never_looked_up(project, internet):
    asked, clients = internet.name_server(lambda _: [PUBLIC]), internet.serve(7000, greet)
    script = f"{fetch('secret.leak.example', 7000)}; {fetch('listed.example', 7000)}"
    result = project.run(["bash", "-c", script], allow_host="listed.example:7000")
    assert result.out == "refused\nhello\n" and len(clients) == 1
    assert set(asked) == {"listed.example"}
    assert re.search(r"denied +secret.leak.example:7000", result.err)


def query(name, kind):
    labels = b"".join(bytes([len(label)]) + label for label in name.split(b"."))
    return struct.pack(">6H", 7, 0x100, 1, 0, 0, 0) + labels + struct.pack(">BHH", 0, kind, 1)


@pytest.mark.parametrize("net", ["public", "allow"])
def test_other_records_are_passed_on_for_names_that_may_be_looked_up(internet, net):
    internet.name_server(lambda _: [], text=b"x" * 600)
    sandbox, asked = internet.sandbox(net=net), query(b"Cluster.example", 16)
    datagrams = sandbox.socket(kind=socket.SOCK_DGRAM)
    for message in b"\0" * 3, asked:
        datagrams.sendto(message, (SANDBOX, 53))
    is_truncated = bool(datagrams.recv(1000)[2] & 2)
    stream = sandbox.connect(53, SANDBOX)
    stream.sendall(struct.pack(">H", len(asked)) + asked)
    stream.shutdown(1)
    reply = read_all(stream)[2:]
    assert reply[:2] == asked[:2] and reply[12:len(asked)] == asked[12:]
    assert (is_truncated, reply.count(b"x") > 600) == (net == "public", net == "public")


def test_a_name_that_does_not_exist_is_unknown_inside_too(project, internet):
    internet.name_server(lambda _: [])
    project.run("curl -s http://nowhere.example/", status=6)


def test_without_ipv6_on_the_host_none_is_offered_inside(project):
    internet = project.owning(Internet(project, v6=False))
    internet.serve(7000, greet)
    assert project.run(["bash", "-c", f"{fetch('shop.example', 7000)}; ip -6 route show default"]
                       ).out == "hello\n"


def test_many_connections_at_once_and_from_the_same_port(internet):
    listener = internet.listen(7000)
    sandbox = internet.sandbox()
    clients = [sandbox.socket() for _ in range(200)]
    for client in clients:
        client.setblocking(False)
        client.connect_ex((PUBLIC, 7000))
    for _ in clients:
        greet(internet.accept(listener))
    for client in clients:
        client.settimeout(PATIENCE)
        assert client.recv(100) == b"hello\n"
    for _ in range(20):  # the server closes first, so the proxy's end lingers
        client = sandbox.socket(SANDBOX, 20000)
        client.connect((PUBLIC, 7000))
        internet.accept(listener).close()
        assert read_all(client) == b""
        client.close()


def test_no_proxy_variable_is_set_and_the_users_password_is_not_passed(project, internet):
    assert "proxy" not in project.run("env").out.lower().replace(str(project.root), "")
    project.env["HTTPS_PROXY"] = "http://tess:hunter2@localhost:3128"
    for net in "public", "none":
        assert "hunter2" not in project.run("env", net=net).out
