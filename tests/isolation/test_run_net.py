"""What a sandbox with a network of its own can reach, and what the user is told of it."""
import base64
import json
import re
import sys

import pytest

from harness.internet import LOOPBACK, OWN, PRIVATE, PUBLIC, Internet, read_all, read_head
from harness.places import AS_OWNER

CONFIG = ".config/ephemeral/config"


@pytest.fixture
def internet(project):
    return project.owning(Internet(project))


def answer(sandbox, target):
    """The status with which the proxy answers a CONNECT."""
    return int(read_head(sandbox.ask(f"CONNECT {target} HTTP/1.1\r\n\r\n".encode())).split()[1])


def answers(sandbox, expected):
    return {target: answer(sandbox, target) for target in expected}


def connections(project):
    return {(item["outcome"], item["host"], item["port"]): item
            for item in project.status()["connections"]}


def test_only_listed_names_and_ports_are_admitted(internet):
    for port in (22, 80, 443, 8080):
        internet.listen(port)
    sandbox = internet.sandbox(allow_host=["other.example", "*.shop.example",
                                           "myshop.example:8080", "@npm"])
    expected = {"other.example:80": 200, "other.example:443": 200, "OTHER.example.:443": 200,
                "other.example:22": 403, "api.shop.example:443": 200, "shop.example:443": 403,
                "myshop.example:443": 403, "myshop.example:8080": 200, f"{PUBLIC}:443": 403,
                "registry.npmjs.org:443": 200, "other.example": 400}
    assert answers(sandbox, expected) == expected


def test_public_admits_any_public_address_and_no_other(internet):
    for address in (PUBLIC, PRIVATE, OWN, LOOPBACK):
        internet.listen(7000, address)
    expected = {f"{host}:7000": 403 for host in (
        "intranet.example", PRIVATE, f"[::ffff:{PRIVATE}]", "self.example", OWN, "localhost",
        "loop.example", LOOPBACK)} | {"shop.example:7000": 200, f"{PUBLIC}:7000": 200}
    assert answers(internet.sandbox(net="public"), expected) == expected


@pytest.mark.parametrize("rules, status", [
    ([], 403), ([PRIVATE], 200), ([f"{PRIVATE}:81"], 403), (["10.0.0.0/8"], 200)])
def test_a_private_address_needs_a_rule_of_its_own(internet, rules, status):
    internet.listen(80, PRIVATE)
    sandbox = internet.sandbox(allow_host=["intranet.example", *rules])
    assert answer(sandbox, "intranet.example:80") == status


def test_no_range_admits_this_machine(internet):
    for address in (PRIVATE, OWN, LOOPBACK):
        internet.listen(7000, address)
    expected = {f"{PRIVATE}:7000": 200, f"{OWN}:7000": 403, f"{LOOPBACK}:7000": 403}
    assert answers(internet.sandbox(allow_host="0.0.0.0/0:7000"), expected) == expected


def test_a_denied_name_is_never_looked_up_and_an_admitted_one_only_once(internet):
    replies = [[PUBLIC], [PRIVATE], [PRIVATE, PUBLIC]]
    asked = internet.name_server(lambda _: replies.pop(0))
    public, private = internet.listen(443), internet.serve(443, lambda _: None, PRIVATE)
    sandbox = internet.sandbox(allow_host="moving.example")
    assert answer(sandbox, "secret.leak.example:443") == 403
    assert [answer(sandbox, "moving.example:443") for _ in range(3)] == [200, 403, 200]
    assert asked == ["moving.example"] * 3
    assert internet.accept(public) and internet.accept(public) and not private


def test_a_second_command_in_the_session_has_the_same_network(project, internet):
    internet.website(project.scratch())
    internet.sandbox(allow_host="shop.example")
    probe = "curl -so /dev/null -w '%{http_code} ' http://shop.example/ -o /dev/null other.example"
    assert project.ephemeral("exec", "--", "sh", "-c", probe).out == "200 403 "


# Which network a run gets

def network_of(project, verb=None, *words):
    """The mode, as the command finds it, and the ports that listen inside."""
    script = 'echo "${https_proxy:-}"; readlink /proc/self/ns/net; ip route; ss -Hltn4'
    proxy, namespace, rest = project.ephemeral(
        *([verb] if verb else []), *words, "--", "sh", "-c", script).out.split("\n", 2)
    outside = project.ephemeral("--net", "host", "readlink", "/proc/self/ns/net").out.strip()
    ports = {int(port) for port in re.findall(r"1:(\d+)", rest)} - {31280}
    if namespace == outside:
        return "host", ports
    return "allow" if proxy else "public" if "default" in rest else "none", ports


@pytest.mark.parametrize("config, words, mode, ports", [
    ("", "", "public", []),
    ("", "--allow-host a.example", "allow", []),
    ("", "--net public --allow-host a.example", "public", []),
    ("", "--host-port 5432", "public", [5432]),
    ("", "--publish 3000", "public", []),
    ("net = host", "--host-port 5432", "host", []),
    ("net = public", "--allow-host a.example", "public", []),
    ("", "--net none --host-port 5432", "none", [5432]),
    ("", "--net host --host-port 5432", "host", []),
    ("", "--allow-host localhost:5432", "allow", [5432]),
    ("allow-host = a.example", "", "allow", []),
    ("allow-host = a.example\nhost-port = 5432", "--net none", "none", []),
    ("allow-host = a.example\nnet = host", "", "host", []),
    ("net = none\nhost-port = 5432", "", "none", [5432]),
    ("net = none", "--allow-host a.example", "allow", []),
    ("net = none\n[workspace ~/src]\nallow-host = a.example", "", "none", []),
    ("net = host\n[workspace ~/src]\nallow-host = a.example", "", "allow", []),
    ("[profile sh]\nallow-host = a.example\nhost-port = 5432", "", "public", [5432]),
    ("[profile sh]\nhost-port = 5432", "--net allow", "allow", [5432]),
])
def test_the_mode_follows_the_strongest_wish(project, internet, config, words, mode, ports):
    project.write_home({CONFIG: config})
    assert network_of(project, None, *words.split()) == (mode, set(ports))


def test_a_profiles_hosts_are_admitted_under_allow(project, internet):
    internet.listen(443)
    project.write_home({CONFIG: "[profile shop]\nallow-host = shop.example\n"
                                "[profile unused]\nallow-host = other.example\n"})
    expected = {"shop.example:443": 200, "other.example:443": 403}
    assert answers(internet.sandbox(net="allow", profile="shop"), expected) == expected


def test_a_resume_keeps_the_flags_and_reads_the_config_anew(project, internet):
    internet.website(project.scratch())
    probe = ("for name in shop other myshop; do "
             "curl -so /dev/null -w '%{http_code} ' http://$name.example/; done")
    project.write_home({CONFIG: "allow-host = myshop.example\n"})
    assert project.run(probe, keep=True, allow_host="shop.example",
                       host_port=5432).out == "200 403 200 "
    project.write_home({CONFIG: ""})
    assert project.resume(probe, keep=True).out == "200 403 403 "
    assert project.resume(probe, keep=True, allow_host="other.example").out == "200 200 403 "
    assert re.search(r"denied +other.example:80 +admitted since", project.summary())
    assert network_of(project, "resume", "--keep") == ("allow", {5432})
    assert network_of(project, "resume", "--keep", "--net", "none") == ("none", set())


@pytest.mark.parametrize("first, then, mode", [
    ("", "", "public"), ("", "--host-port 1234", "public"), ("--net host", "", "host"),
    ("", "--allow-host a.example", "allow"), ("--net public", "--allow-host a.example", "public")])
def test_a_resume_keeps_the_mode_unless_a_list_replaces_the_default(project, internet, first, then,
                                                                    mode):
    project.ephemeral("--keep", *first.split(), "true")
    assert network_of(project, "resume", "--keep", *then.split())[0] == mode


@pytest.mark.parametrize("words, complaint", [
    ("--allow-host https://shop.example/", "without a scheme"),
    ("--allow-host a.example,b.example", "one host at a time"),
    ("--allow-host *", "--net public"),
    ("--allow-host @pip", "@pypi"),
    ("--allow-host a.example:0", "is not a host"),
    ("--host-port 65536", "not a port"),
    ("--publish 80:8080", "not a port"),
    ("--publish 8080 --host-port 8080", "both"),
    ("--net none --allow-host a.example", "contradict"),
    ("--net host --allow-host a.example", "contradict"),
])
def test_a_bad_option_runs_nothing(project, internet, words, complaint):
    result = project.ephemeral(*words.split(), "echo", "ran", status=125)
    assert complaint in result.err and not result.out and not project.sessions()


# Ports

@pytest.mark.parametrize("net", ["none", "allow"])
def test_a_host_port_leads_to_that_port_alone(internet, net):
    database = internet.listen(5432, LOOPBACK)
    internet.listen(5433, LOOPBACK)
    sandbox = internet.sandbox(net=net, host_port=5432)
    client = sandbox.connect(5432)
    internet.accept(database).sendall(b"the server speaks first")
    assert client.recv(100) == b"the server speaks first"
    assert not sandbox.reaches(5433)


@pytest.mark.parametrize("address", [LOOPBACK, "::1"])
@pytest.mark.parametrize("net", ["none", "public"])
def test_a_host_port_refuses_until_the_hosts_server_is_up(internet, net, address):
    """A job waits for its database by trying to connect."""
    sandbox = internet.sandbox(net=net, host_port=5432)
    assert not sandbox.reaches(5432, address)
    database = internet.listen(5432, LOOPBACK)
    client = sandbox.connect(5432, address)
    client.sendall(b"?")
    assert internet.accept(database).recv(1) == b"?"
    with pytest.raises(OSError, match="in use"):
        sandbox.socket(address).bind((address, 5432))


def test_what_is_sent_just_before_the_end_arrives(project, internet):
    listener = internet.listen(5432, LOOPBACK)
    project.run(["bash", "-c", "echo goodbye >/dev/tcp/127.0.0.1/5432"], host_port=5432)
    assert read_all(internet.accept(listener)) == b"goodbye\n"


@pytest.mark.parametrize("option", [{"host_port": 5432}, {"allow_host": "127.0.0.1:5432"},
                                    {"allow_host": "localhost:5432"}])
def test_a_client_that_asks_the_proxy_for_a_host_port_gets_it(internet, option):
    for port in 5432, 5433:
        internet.listen(port, LOOPBACK)
    expected = {"localhost:5432": 200, "127.0.0.1:5432": 200, "localhost:5433": 403,
                "127.0.0.2:5432": 403, "loop.example:5432": 403}
    assert answers(internet.sandbox(net="allow", **option), expected) == expected


def test_a_published_port_shows_the_inside_server_on_loopback_only(project, internet):
    for _ in range(2):  # the port is free again at once
        sandbox = internet.sandbox(publish=3000, net="none")
        with pytest.raises(ConnectionResetError):
            internet.connect(3000).recv(1)
        server = sandbox.listen(3000, LOOPBACK)
        internet.connect(3000).sendall(b"hello")
        assert sandbox.accept(server).recv(100) == b"hello"
        with pytest.raises(ConnectionRefusedError):
            internet.socket().connect((OWN, 3000))
        assert re.search(r"accepted +localhost:3000 +1 connection", sandbox.end())


def test_a_server_that_listens_on_ipv6_alone_is_published_too(project, internet):
    server = ("import socket; s = socket.create_server(('::1', 3000), family=socket.AF_INET6); "
              "print('<paused>', flush=True); s.accept()[0].send(b'six')")
    run = project.background(project.program, "--publish", "3000", sys.executable, "-c", server)
    run.await_pause()
    assert read_all(internet.connect(3000)) == b"six"
    run.finish()


def test_a_port_that_is_taken_is_not_published(project, internet):
    internet.listen(3000, LOOPBACK)
    result = project.run("echo ran", publish=3000, status=125)
    assert "cannot publish port 3000" in result.err and not result.out and not project.sessions()


# The user's own proxy

def test_an_upstream_proxy_gets_the_name_and_the_password_that_the_command_never_sees(
        project, internet):
    upstream = internet.listen(3128, PRIVATE)
    project.env["HTTPS_PROXY"] = "http://tess:p%40ss@intranet.example:3128/"
    assert "tess:" not in project.run("env; cat /proc/*/environ || :", net="allow").out
    sandbox = internet.sandbox(allow_host="unresolved.example", keep=True)
    assert answer(sandbox, "other.example:443") == 403
    client = sandbox.ask(b"CONNECT unresolved.example:443 HTTP/1.1\r\n\r\n")
    far = internet.accept(upstream)
    head = read_head(far)
    assert head.startswith(b"CONNECT unresolved.example:443 ")
    assert b"Proxy-Authorization: Basic " + base64.b64encode(b"tess:p@ss") + b"\r\n" in head
    far.sendall(b"HTTP/1.0 200 OK\r\nVia: far\r\n\r\nbanner")
    assert b" 200 " in read_head(client) and client.recv(100) == b"banner"

    client = sandbox.ask(b"CONNECT unresolved.example:80 HTTP/1.1\r\n\r\n")
    internet.accept(upstream).sendall(b"HTTP/1.1 407 Who\r\n\r\n")
    assert b"the upstream proxy answered 407" in read_all(client)
    sandbox.end()
    assert not project.host([*AS_OWNER, "grep", "-rl", "-e", "p%40ss", "-e", "p@ss", project.state],
                            status=1).out


def test_an_upstream_proxy_gets_one_plain_request_and_nothing_behind_it(project, internet):
    upstream = internet.listen(3128, LOOPBACK)
    project.env["http_proxy"] = "localhost:3128"
    sandbox = internet.sandbox(allow_host="shop.example")
    client = sandbox.ask(b"POST http://shop.example/a HTTP/1.1\r\nContent-Length: 4\r\n\r\nbody"
                         b"GET http://other.example/ HTTP/1.1\r\n\r\n")
    client.shutdown(1)
    assert read_all(internet.accept(upstream)) == (
        b"POST http://shop.example/a HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 4\r\n"
        b"Connection: close\r\n\r\nbody")


@pytest.mark.parametrize("way", ["variables", "route"])
def test_a_streamed_upload_needs_no_tunnel_and_carries_no_second_request(project, internet, way):
    upstream = internet.listen(3128, LOOPBACK)
    project.env["http_proxy"] = "localhost:3128"
    sandbox = internet.sandbox()
    client = sandbox.connect(31280) if way == "variables" else sandbox.connect(80, PUBLIC)
    target = b"http://shop.example/a" if way == "variables" else b"/a"
    fields = b" HTTP/1.1\r\nHost: shop.example\r\nTransfer-Encoding: chunked\r\n"
    client.sendall(b"POST " + target + fields + b"\r\n5;note=x\r\nfirst\r\n")
    far = internet.accept(upstream)
    assert read_head(far) == b"POST http://shop.example/a" + fields + b"Connection: close\r\n\r\n"
    assert b"".join(far.recv(1) for _ in range(10)) == b"5\r\nfirst\r\n"
    client.sendall(b"A\n0\r\n\r\nmore!\r\n0\r\nSum: 1\r\n\r\n"
                   b"GET http://intranet.example/ HTTP/1.1\r\n\r\n")
    client.shutdown(1)
    assert read_all(far) == b"a\r\n0\r\n\r\nmore!\r\n0\r\nSum: 1\r\n\r\n"


def test_a_program_that_knows_no_proxy_goes_through_the_users_by_name(project, internet):
    """Behind a proxy, there often is no name server for the world."""
    upstream = internet.listen(3128, PRIVATE)
    project.env["HTTPS_PROXY"] = f"http://{PRIVATE}:3128"
    run = project.background(project.program, "bash", "-c", "cat </dev/tcp/unresolved.example/443")
    far = internet.accept(upstream)
    assert read_head(far).startswith(b"CONNECT unresolved.example:443 ")
    far.sendall(b"HTTP/1.1 200 OK\r\n\r\nbanner")
    far.close()
    assert run.finish().out == "banner"


def test_where_the_users_proxy_refuses_a_port_it_is_dialled_as_outside(project, internet):
    internet.serve(3128, lambda client: read_head(client) and client.sendall(
        b"HTTP/1.1 403 Only 443\r\n\r\n"), LOOPBACK)
    for address, port in (PUBLIC, 22), (PUBLIC, 443), (PRIVATE, 22):
        internet.listen(port, address)
    project.env["HTTPS_PROXY"] = "http://localhost:3128"
    sandbox = internet.sandbox()
    assert sandbox.reaches(22, PUBLIC)
    assert not sandbox.reaches(443, PUBLIC) and not sandbox.reaches(22, PRIVATE)


@pytest.mark.parametrize("address", [LOOPBACK, PRIVATE, PUBLIC])
def test_the_command_cannot_reach_the_users_proxy_itself(project, internet, address):
    clients = internet.serve(3128, lambda _: None, address)
    project.env.update(HTTPS_PROXY=f"http://{address}:3128", NO_PROXY=address)
    sandbox = internet.sandbox()
    assert not sandbox.reaches(3128, address) and answer(sandbox, f"{address}:3128") == 403
    assert not clients


def test_a_proxy_that_is_down_is_named(project, internet):
    project.env["HTTPS_PROXY"] = "http://tess:hunter2@localhost:3128"
    assert "the upstream proxy: Connection refused" in project.run(
        "curl -s https://shop.example/", status=56).err
    assert re.search(r"through +localhost:3128 ", project.verb("policy").out)


def test_a_socks_proxy_gets_the_name_and_the_login(project, internet):
    upstream = internet.listen(1080, LOOPBACK)
    project.env["ALL_PROXY"] = "socks5h://tess:p%40ss@localhost"
    client = internet.sandbox().ask(b"CONNECT shop.example:443 HTTP/1.1\r\n\r\n")
    far = internet.accept(upstream)
    for request, reply in [(b"\5\2\0\2", b"\5\2"), (b"\1\4tess\4p@ss", b"\1\0"),
                           (b"\5\1\0\3\14shop.example\1\273", b"\5\0\0\1" + bytes(6) + b"hi")]:
        assert far.recv(100) == request
        far.sendall(reply)
    assert b" 200 " in read_head(client) and client.recv(100) == b"hi"


def test_an_upstream_proxy_is_no_way_to_private_places_and_no_proxy_goes_around_it(
        project, internet):
    relayed = internet.serve(3128, lambda _: None, LOOPBACK)
    internet.listen(443)
    project.env.update(HTTPS_PROXY="http://127.0.0.1:3128", NO_PROXY="x.example, .shop.example")
    expected = {"intranet.example:443": 403, f"{PRIVATE}:443": 403, "wiki:443": 403,
                "api.shop.example:443": 200, "shop.example:443": 200}
    assert answers(internet.sandbox(net="public"), expected) == expected and not relayed


def test_an_upstream_proxy_of_another_kind_is_not_silently_passed_by(project, internet):
    project.env["ALL_PROXY"] = "https://tess:hunter2@localhost:1080"
    result = project.run("echo ran", net="public", status=125)
    assert "--net host" in result.err
    assert "--env ALL_PROXY=" in result.err and "hunter2" not in result.err and not result.out
    project.run("true", net="public", env="ALL_PROXY=")


# The log

VISITS = ("for url in shop.example shop.example other.example:8080 intranet.example pypi.org "
          "myshop.example:81; do curl -so /dev/null http://$url/; done")
LISTED = ["shop.example", "intranet.example", "myshop.example:81"]
LINES = ["denied intranet.example:80 --allow-host 10.44.44.1 (a private address)",
         "denied other.example:8080 --allow-host other.example:8080",
         "denied pypi.org:80 --allow-host pypi.org (part of @pypi)",
         "failed myshop.example:81 Connection refused",
         "reached shop.example:80 2 connections"]


def host_lines(text):
    return [" ".join(line.split()) for line in text.splitlines() if re.search(r"\w:\d+  ", line)]


def test_status_shows_the_connections_of_a_running_session(project, internet):
    internet.website(project.scratch())
    with project.running(f"{VISITS}; pause", allow_host=LISTED):
        assert host_lines(project.summary()) == LINES
        logged = connections(project)
        assert len(logged) == len(LINES) and project.status()["connections_complete"]
        assert logged["reached", "shop.example", 80].items() >= {
            "count": 2, "address": PUBLIC}.items()
        assert logged["denied", "intranet.example", 80]["allow_host"] == PRIVATE


@pytest.mark.parametrize("work, options", [
    ("touch f", {}), ("true", {}), ("touch f", {"discard": True}), ("touch f", {"commit": True}),
    ("true", {"report": "../report"}), ("touch f", {"discard": True, "report": "../report"})])
def test_the_hosts_are_named_once_however_the_run_ends(project, internet, work, options):
    internet.website(project.scratch())
    assert host_lines(project.run(f"{VISITS}; {work}", allow_host=LISTED, **options).err) == LINES
    if "report" in options:
        assert len(json.loads(project.read("../report"))["connections"]) == len(LINES)


def test_many_denials_do_not_crowd_out_what_was_reached(project, internet):
    internet.website(project.scratch())
    visits = "curl -s http://shop.example/ 'http://h[1-80].example/' >/dev/null"
    err = project.run(visits, allow_host="shop.example").err
    assert "shop.example:80" in err and "60 more hosts" in err
    err = project.run(visits, allow_host="shop.example", keep=True).err
    assert "shop.example:80" in err and "more lines in status --all" in err
    assert len(host_lines(project.summary(all=True))) == 81


def test_nothing_is_said_when_quiet_or_without_connections(project, internet):
    assert project.run(VISITS, net="allow", quiet=True).err == ""
    assert project.run("true", net="allow").err == ""
    internet.website(project.scratch())
    assert project.run("curl -fso /dev/null shop.example").err == ""


def test_each_suggested_flag_admits_its_host(project, internet):
    targets = {"other.example:8080": PUBLIC, "intranet.example:443": PRIVATE,
               "self.example:7000": OWN, "loop.example:7000": LOOPBACK}
    for target, address in targets.items():
        internet.listen(int(target.split(":")[1]), address)
    rules = []
    for expected in ([403] * 4, [200, 403, 403, 403], [200] * 4):
        sandbox = internet.sandbox(net="allow", allow_host=rules)
        assert [answer(sandbox, target) for target in targets] == expected
        rules += re.findall(r"--allow-host (\S+)", sandbox.end())


def test_a_damaged_log_is_reported_and_harms_no_commit(project, internet):
    project.run("touch f; curl -so /dev/null http://other.example/", net="allow")
    (log,) = project.state.glob("sessions/*/connections")
    log.write_bytes(log.read_bytes() + b"1 reached \x1b[2J:1 - - -\n1 reach")
    project.resume("curl -so /dev/null http://shop.example/")
    assert "damaged" in project.summary() and "\x1b" not in project.summary()
    assert set(connections(project)) == {("denied", "other.example", 80),
                                         ("denied", "shop.example", 80)}
    project.commit()
