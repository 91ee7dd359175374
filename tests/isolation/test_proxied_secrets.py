"""--secret: who gets the value, and who gets only the placeholder."""
import base64
import os
import re
import shlex
import shutil
import signal

import pytest

from harness.far_side import MARK, VALUE, FarSide, search_words, trusting
from harness.internet import LOOPBACK, PUBLIC, Internet, read_head
from harness.places import BUILD
from harness.processes import children_of, wait_until

SECRET = "TOKEN@shop.example"
CURL = 'curl -sS -H "Authorization: Bearer $TOKEN"'


@pytest.fixture
def internet(project):
    return project.owning(Internet(project))


@pytest.fixture
def certificate(project, internet):
    return trusting(project, internet)


@pytest.fixture
def far(internet, certificate):
    return FarSide(internet, certificate)


def placeholder(project, value=VALUE):
    project.env.update(TOKEN=value)
    return project.run('printf %s "$TOKEN"', secret=SECRET, net="none", discard=True).out


@pytest.mark.parametrize("net", ["public", "allow"])
def test_only_its_host_gets_the_value(project, far, net):
    """Both names have one address, as many do at a CDN."""
    project.run(f"""
        getent hosts shop.example other.example
        for host in shop other api.shop shop; do {CURL} -f https://$host.example/; done
        """, secret=SECRET, net=net, allow_host=["other.example", "api.shop.example"])
    real, fake = f"Bearer {VALUE}", f"Bearer {placeholder(project)}"
    assert far.values() == [real, fake, fake, real]


def test_each_of_several_secrets_goes_to_its_own_hosts(project, far):
    project.env.update(SECOND="another-value-of-some-length")
    project.run(f"""for host in shop other myshop; do
                    {CURL} -H "X-Key: <$SECOND>" https://$host.example/; done""",
                secret=[SECRET, "TOKEN@myshop.example", "SECOND@other.example"])
    assert [VALUE in text for text in far.values()] == [True, False, True]
    assert [text == "<another-value-of-some-length>" for text in far.values("X-Key")] == [
        False, True, False]


def test_other_tls_passes_unopened(project, far):
    out = project.run("""getent hosts shop.example >/dev/null
        for words in '-servername shop.example' '-servername other.example' \
                '-servername shop.example -alpn h2'; do
            openssl s_client -connect shop.example:443 $words </dev/null 2>&1 | grep ^issuer
        done""", secret=SECRET).out
    assert ["ephemeral" in line for line in out.splitlines()] == [True, False, False]


@pytest.mark.parametrize("how", [
    "-H 'Host: other.example'", "-H 'Host: shop.example:444'", "-H Host:",
    "--request-target https://other.example/"])
def test_a_request_for_another_site_on_that_connection_keeps_the_placeholder(project, far, how):
    project.run(f"{CURL} {how} https://shop.example/", secret=SECRET)
    assert [MARK in text for text in far.values()] == [True]


def test_only_fields_get_the_value(project, far):
    seen = []
    far.answer = lambda request: (seen.append(f"{request.path} {request.body()}"), request.reply())
    project.run(f'{CURL} -A $TOKEN -e $TOKEN -d $TOKEN "https://shop.example/$TOKEN?$TOKEN"',
                secret=SECRET)
    assert seen[0].count(MARK) == 3 and str(far.heard[0]).count(VALUE) == 1


@pytest.mark.parametrize("login", ["me:{}", "you:{}", "them:{}", "{}:"])
def test_basic_authentication(project, far, login):
    project.run(f"curl -fsS -u {login.format('$TOKEN')} https://shop.example/", secret=SECRET)
    assert far.values() == ["Basic " + base64.b64encode(login.format(VALUE).encode()).decode()]


def test_a_redirect_does_not_carry_it_on(project, internet, far):
    plain, paths = FarSide(internet, None, 80), []

    def answer(request):
        paths.append(request.path)
        key = request.headers["Authorization"].split()[1]
        onward = {"shop.example": f"https://other.example/{key}"}.get(
            request.headers["Host"], "http://shop.example/")
        request.reply(status=302, fields={"Location": onward})

    far.answer = answer
    project.run(f"{CURL} --location-trusted https://shop.example/", secret=SECRET)
    assert [VALUE in text for text in far.values() + plain.values()] == [True, False, False]
    assert MARK in paths[1]


def test_it_goes_without_tls_only_where_the_user_has_said_so(project, internet, certificate):
    far, local = FarSide(internet, None, 8080), FarSide(internet, None, 8081, LOOPBACK)
    refused = project.run(f"{CURL} http://shop.example:8080/", secret=f"{SECRET}:8080")
    assert "TOKEN@http://shop.example:8080" in refused.out and not far.heard
    project.run(f"{CURL} http://localhost:8081/", secret="TOKEN@https://localhost:8081/")
    assert not local.heard
    for net in "public", "allow":
        project.run(f"{CURL} -f http://shop.example:8080/ http://127.0.0.1:8081/", net=net,
                    secret=["TOKEN@http://shop.example:8080", "TOKEN@localhost:8081"])
    assert far.values() == local.values() == [f"Bearer {VALUE}"] * 2


def test_it_goes_through_the_users_own_proxy(project, internet, certificate):
    far, asked = FarSide(internet, certificate, 8443), []

    def tunnel(client):
        asked.append(read_head(client).split()[1])
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        far.handle(client)

    internet.serve(3128, tunnel)
    project.env.update(HTTPS_PROXY=f"http://{PUBLIC}:3128")
    project.run(f"{CURL} -f https://shop.example/; {CURL} -f --noproxy '*' https://shop.example/",
                secret=SECRET)
    assert asked == [b"shop.example:443"] * 2 and far.values() == [f"Bearer {VALUE}"] * 2


def make_certificate(project, name, *more):
    where = project.scratch()
    new = "openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    project.host(f"""
        {new} -x509 -subj /CN=authority -keyout key -out ca.pem
        {new} -subj /CN=server -addext subjectAltName={name} -keyout server.pem |
            openssl x509 -req -copy_extensions copy -CA ca.pem -CAkey key {' '.join(more)} >leaf
        cat leaf >>server.pem""", cwd=where)
    return where / "server.pem", where / "ca.pem"


@pytest.mark.parametrize("name, more, is_trusted, complaint", [
    ("DNS:shop.example", [], True, None),
    ("DNS:shop.example", [], False, "unable to get local issuer"),
    ("DNS:other.example", [], True, "hostname mismatch"),
    ("DNS:sh*.example", [], True, "hostname mismatch"),
    (f"IP:{PUBLIC}", [], True, "hostname mismatch"),
    ("DNS:shop.example", ["-days", "-1"], True, "certificate has expired")])
def test_the_far_side_is_verified_as_curl_does(project, internet, name, more, is_trusted,
                                               complaint):
    server, authority = make_certificate(project, name, *more)
    far = FarSide(internet, server)
    project.env.update(TOKEN=VALUE, **{"CURL_CA_BUNDLE": str(authority)} if is_trusted else {})
    outside = project.host([*internet.enter, "curl", "https://shop.example/"], status=None)
    assert outside.status == (60 if complaint else 0)
    far.heard.clear()
    result = project.run(f"{CURL} --insecure https://shop.example/", secret=SECRET)
    assert far.values() == ([] if complaint else [f"Bearer {VALUE}"])
    assert not complaint or (complaint in result.out and complaint in result.err)


def test_a_host_that_is_an_address(project, internet):
    server, authority = make_certificate(project, f"IP:{PUBLIC}")
    far = FarSide(internet, server)
    project.host(["openssl", "rehash", authority.parent], status=None)
    project.env.update(TOKEN=VALUE, SSL_CERT_DIR=str(authority.parent))
    project.run(f"{CURL} -f https://{PUBLIC}/", secret=f"TOKEN@{PUBLIC}")
    assert far.values() == [f"Bearer {VALUE}"]


def test_the_authority_is_new_for_those_names_alone_and_trusted_only_inside(project, far):
    show = "openssl x509 -text -in $NODE_EXTRA_CA_CERTS"
    first, second = (project.run(show, secret=SECRET).out for _ in range(2))
    assert re.search(r"Name Constraints: critical\s+Permitted:\s+DNS:shop.example\s+Excluded:\s+"
                     r"IP:0.0.0.0/0.0.0.0\s+IP:0:0:0:0:0:0:0:0/0:0:0:0:0:0:0:0\n", first)
    assert first != second
    project.run("env -i curl -fsS https://shop.example/", secret=SECRET)
    refused = project.run("curl -s --cacert /etc/hostname https://shop.example/ || "
                          f"curl -s --cacert {project.env['SSL_CERT_FILE']} https://shop.example/",
                          secret=SECRET, status=60)
    assert "does not trust the session's certificate" in refused.err


def test_neither_the_value_nor_the_authoritys_key_is_inside_or_in_a_record(project, internet):
    server, authority = make_certificate(project, "DNS:shop.example")
    far = FarSide(internet, server)
    far.answer = lambda request: request.reply(str(request.headers).encode())
    value = "nothingsaysthatthisisone"
    project.write_home({".bashrc": f"greeting='it is {value}'\n"})
    project.env.update(SSL_CERT_FILE=str(authority))
    fake = placeholder(project, value)
    del project.env["TOKEN"]
    searches = [shlex.join(search_words(text)) for text in (value, "BEGIN PRIVATE KEY", fake)]
    script = "; ".join([f"{CURL} -o echoed https://shop.example/", *searches])
    out = project.run(["sh", "-c", script, f"argument {value}"], secret=SECRET, keep=True,
                      env=[f"TOKEN={value}", f"URL=https://me:{value}@x"]).out
    of_value, of_key, of_fake, _ = out.split("searched\n")
    assert (of_value, of_key) == ("", "") and far.values() == [f"Bearer {value}"]
    for place in "/echoed", "/.bashrc", "/proc/1/cmdline", "/environ", "/mem":
        assert place in of_fake
    project.ephemeral("export", "-o", project.state / "all.tar")
    holders = project.host(["grep", "-rlsF", value, project.state], status=None).out.split()
    # These two have the user's own .bashrc, so as to put its line back.
    assert {os.path.basename(path) for path in holders} == {"withheld.past", "texts"}
    project.commit()
    assert fake in project.read("echoed") and value in (project.home / ".bashrc").read_text()


def test_a_resume_and_an_exec_have_the_same_placeholder_and_it_works(project, far):
    project.run("echo $TOKEN >saved", secret=SECRET, keep=True)
    use = 'curl -fsS -H "Authorization: $(cat saved)" https://shop.example/'
    run = project.background(project.program, *project.run_words(["resume"], f"{use}; pause", {}))
    run.await_pause()
    project.ephemeral("exec", "--", "sh", "-c", f"{CURL} -f https://shop.example/")
    run.finish()
    assert far.values() == [VALUE, f"Bearer {VALUE}"]
    del project.env["TOKEN"]
    assert "the secret TOKEN (of an earlier run) is left out" in project.resume("true").err


@pytest.mark.parametrize("value, shape", [
    (VALUE, r"ghp_[0-9A-Za-z]{36}"),
    ("sk-ant-api03-" + "Ab3" * 20 + "_-x", r"sk-ant-api03-[0-9A-Za-z]{60}_-\w"),
    ("3f2b8c1d-0a4e-4f6b-9d7c-5e8a1b2c3d4e", r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
    (f" {VALUE}\r\n", r"ghp_[0-9A-Za-z]{36}")])
def test_the_placeholder_has_the_values_shape(project, value, shape):
    made = placeholder(project, value)
    assert re.fullmatch(shape, made) and made[-12:] not in value


def test_the_placeholder_tells_nothing_but_the_shape(project):
    assert placeholder(project) == placeholder(project, VALUE[:4] + VALUE[:3:-1])


@pytest.mark.parametrize("secret", [
    "TOKEN", "TOKEN@", "@shop.example", "TOKEN@shop.example:0", "TOKEN@shop.example:65536",
    "TOKEN@*.example", "TOKEN@a b", "TO*@shop.example", f"TOKEN={VALUE}@shop.example", VALUE,
    "TOKEN@shop.example/path", "TOKEN@ftp://shop.example", "UNSET@shop.example",
    f"{VALUE}@shop.example",
    "SHORT@shop.example", "BROKEN@shop.example", "LONG@shop.example"])
def test_a_bad_one_is_refused_before_anything_runs(project, secret):
    project.env.update(TOKEN=VALUE, SHORT="abc", BROKEN=f"{VALUE}\r\nHost: x", LONG=VALUE * 300)
    result = project.run("echo ran", secret=secret, status=125)
    assert result.out == "" and VALUE not in result.err and not project.sessions()


def test_net_host_refuses_the_flag_and_leaves_the_configs_out(project):
    project.env.update(TOKEN=VALUE)
    assert "--net host" in project.run("true", secret=SECRET, net="host", status=125).err
    project.write_home({".config/ephemeral/config": f"env = TOKEN\nsecret = {SECRET}\n"})
    result = project.run("echo ${TOKEN-unset}", net="host")
    assert result.out == "unset\n" and "is left out: --net host" in result.err


def test_a_projects_own_line_needs_trust(project):
    project.env.update(TOKEN=VALUE)
    project.write({".ephemeral.conf": f"secret = {SECRET}\n"})
    assert project.run("echo ${TOKEN-unset}", net="none").out == "unset\n"


def test_a_file_that_has_the_value_too_stops_the_run_until_it_is_hidden(project):
    project.write({"keys.env": f"TOKEN={VALUE}\r\n"})
    options = {"env_file": "keys.env", "secret": SECRET, "net": "none"}
    assert "--hide" in project.run("true", **options, status=125).err
    assert MARK in project.run("echo $TOKEN", **options, hide="keys.env").out


@pytest.mark.parametrize("path", [
    "packages/api/.env", ".claude/settings.local.json", "deploy/docker-compose.yml"])
def test_such_a_file_is_found_at_any_depth(project, path):
    project.env.update(TOKEN=VALUE)
    project.write({path: f"TOKEN: {VALUE}\n"})
    assert path in project.run("true", secret=SECRET, net="none", status=125).err


def test_policy_names_the_secret_and_not_its_value(project):
    project.env.update(TOKEN=VALUE)
    out = project.ephemeral("policy", "--secret", SECRET).out
    assert re.search(r"secret +TOKEN@shop.example:443 +command line", out) and VALUE not in out


def helpers_of(run):
    def is_helper(pid):
        with open(f"/proc/{pid}/comm") as name:
            return name.read() == "ephemeral-tls\n"
    return [pid for child in children_of(run.pid) for pid in children_of(child) if is_helper(pid)]


def test_the_helper_starts_at_the_first_request_confined_and_again_after_its_death(project, far):
    request = f"{CURL} -f https://shop.example/"
    run = project.start(f"curl -fsS https://other.example/; pause; {request}; pause; {request}",
                        secret=SECRET)
    assert helpers_of(run) == []
    run.proceed()
    (helper,) = helpers_of(run)
    with open(f"/proc/{helper}/status") as file:
        status = file.read()
    assert "NoNewPrivs:\t1" in status and "Seccomp:\t2" in status
    os.kill(int(helper), signal.SIGKILL)
    wait_until(lambda: os.listdir(f"/proc/{helper}/task") == [helper] and
               "zombie" in project.host(["cat", f"/proc/{helper}/status"]).out)
    run.finish()
    assert far.values()[1:] == [f"Bearer {VALUE}"] * 2


@pytest.mark.parametrize("helper", [None, "#!/bin/sh\necho no entropy; exit 3\n"],
                         ids=["missing", "failing"])
def test_without_a_working_helper_the_command_does_not_run(project, helper):
    copy = project.scratch()
    for name in "ephemeral", "ephemeral-verbs":
        shutil.copy(BUILD / name, copy)
    if helper:
        (copy / "ephemeral-tls").write_text(helper)
        (copy / "ephemeral-tls").chmod(0o755)
    project.program = copy / "ephemeral"
    project.env.update(TOKEN=VALUE)
    result = project.run("echo $TOKEN", secret=SECRET, status=125)
    assert result.out == "" and ("no entropy" if helper else "ephemeral-tls") in result.err
    assert project.run("echo ran").out == "ran\n" and not project.sessions()
