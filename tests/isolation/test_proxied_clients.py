"""--secret with real programs, and with no setting but what the sandbox gives them."""
import base64
import email
import json
import subprocess
import sys

import pytest

from harness.far_side import VALUE, FarSide, trusting
from harness.internet import Internet

SECRET = "TOKEN@shop.example"


@pytest.fixture
def far(project):
    internet = project.owning(Internet(project))
    return FarSide(internet, trusting(project, internet))


def serve_git(project, root, user):
    def answer(request):
        body = request.body()
        if request.headers["Authorization"] != "Basic " + base64.b64encode(
                f"{user}:{VALUE}".encode()).decode():
            return request.reply(status=401, fields={"WWW-Authenticate": "Basic"})
        path, _, query = request.path.partition("?")
        out = subprocess.run(["git", "http-backend"], input=body, capture_output=True, env={
            **project.env, "GIT_PROJECT_ROOT": str(root), "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": user, "PATH_INFO": path, "QUERY_STRING": query,
            "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": request.headers.get("Content-Type", "")}).stdout
        head, _, rest = out.partition(b"\r\n\r\n")
        return request.reply(rest, fields=email.message_from_bytes(head).items())
    return answer


@pytest.mark.parametrize("login, user", [
    ("", "x-access-token"), ("me@", "me"), ("oauth2:$TOKEN@", "oauth2")])
def test_git_push(project, far, login, user):
    root = project.scratch()
    project.git("init", "-q", "--bare", root / "shop.git")
    far.answer = serve_git(project, root, user)
    head = project.git("rev-parse", "HEAD")
    project.run(f"git push -q https://{login}shop.example/shop.git HEAD:refs/heads/pushed",
                secret=SECRET, discard=True)
    assert project.git("-C", root / "shop.git", "rev-parse", "pushed") == head


def test_gh(project, far):
    far.answer = lambda request: request.reply(b'{"login": "me"}')
    project.env.update(GH_ENTERPRISE_TOKEN=VALUE)
    out = project.run("gh api --hostname shop.example user --jq .login", discard=True,
                      secret="GH_ENTERPRISE_TOKEN@shop.example", env="GH_NO_UPDATE_NOTIFIER=1").out
    assert out == "me\n" and far.values() == [f"token {VALUE}"]


def test_npm(project, far):
    far.answer = lambda request: request.reply(json.dumps({"username": "me"}).encode())
    project.write({"package.json": "{}", ".npmrc": "//shop.example/:_authToken=${TOKEN}\n"})
    out = project.run("npm whoami --no-update-notifier --globalconfig /dev/null "
                      "--registry https://shop.example", secret=SECRET, discard=True).out
    assert out == "me\n" and far.values() == [f"Bearer {VALUE}"]


def test_python_with_the_strictest_checks(project, far):
    project.run([sys.executable, "-c", """if True:
        import os, ssl, urllib.request as web
        context = ssl.create_default_context()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        web.urlopen(web.Request("https://shop.example/", headers={"Key": os.environ["TOKEN"]}),
                    context=context)"""], secret=SECRET)
    assert far.values("Key") == [VALUE]


def test_a_sandbox_inside_can_use_it_too(project, far):
    project.run(f"""mkdir -p /tmp/inner; cd /tmp/inner
        ephemeral --state-dir ~/inner --discard --secret {SECRET} sh -c '
            curl -fsS -H "Key: $TOKEN" https://shop.example/'""", secret=SECRET)
    assert far.values("Key") == [VALUE]


@pytest.mark.full
def test_under_sudo_with_a_bundle_that_a_package_has_made_anew(project, far):
    request = 'env -i curl -fsS -H "Key: $TOKEN" https://shop.example/'
    project.run(f"sudo {request}; sudo update-ca-certificates; {request}", secret=SECRET, sudo=True)
    project.resume(request)
    assert far.values("Key") == [VALUE] * 3
