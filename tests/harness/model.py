"""Puts a real agent before the scripted model, in a network that has only loopback."""
import json
import sys

import pytest

from . import model_server
from .places import TOOLS, in_namespace

ANSWER = "The cart is split."
NEED_NEWER_NODE = ("pi", "qwen")
OFFLINE = in_namespace("--net", "ip link set lo up")


class Model:
    def __init__(self, project, agent, steps):
        if not (TOOLS / agent / "bin" / agent).exists():
            pytest.skip(f"needs {agent}, which tests/run installs")
        if agent in NEED_NEWER_NODE:
            if not (TOOLS / "node/bin/node").exists():
                pytest.skip("needs a newer node, which tests/run installs with micromamba")
            project.env.update(PATH=f"{TOOLS}/node/bin:{project.env['PATH']}")
        project.env.update(PATH=f"{TOOLS}/{agent}/bin:{project.env['PATH']}", SHELL="/bin/bash")
        self.project = project
        self.log = project.scratch() / "requests"
        self.plan = {"log": str(self.log), "answer": ANSWER, "steps": steps}

    def impersonate(self, *hosts):
        """Answers for these names as an HTTPS proxy, so that the agent needs no other address."""
        where = self.project.scratch()
        new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
               "-nodes"]
        self.project.host([*new, "-subj", "/CN=authority", "-keyout", "key", "-out", "ca.pem"],
                          cwd=where)
        self.project.host([*new, "-subj", "/CN=server", "-CA", "ca.pem", "-CAkey", "key",
                           "-addext", "basicConstraints=CA:FALSE", "-addext",
                           "subjectAltName=" + ",".join(f"DNS:{host}" for host in hosts),
                           "-keyout", "server.pem", "-out", "server.pem"], cwd=where)
        self.plan["certificate"] = str(where / "server.pem")
        self.project.env.update(HTTPS_PROXY=model_server.URL, NO_PROXY="127.0.0.1,localhost",
                                NODE_EXTRA_CA_CERTS=str(where / "ca.pem"),
                                SSL_CERT_FILE=str(where / "ca.pem"))

    def around(self, *command):
        """The argv that runs a command with the model in reach."""
        self.log.write_text("")
        self.log.with_name("plan").write_text(json.dumps(self.plan))
        return [*OFFLINE, sys.executable, model_server.__file__, self.log.with_name("plan"),
                *command]

    def run(self, *command, **options):
        return self.project.host(self.around(*command), timeout=300, **options)

    def requests(self, kind):
        """Those of the latest run, of the kind "model" or "refresh"."""
        *lines, _unfinished = self.log.read_bytes().split(b"\n")
        logged = map(json.loads, lines)
        return [request for request in logged if request["kind"] == kind]

    def heard(self):
        return json.dumps(self.requests("model"))
