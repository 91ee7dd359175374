"""For the tests of proxied secrets: the server that a secret is meant for, and a search inside."""
import http.server
import ssl
import sys

from .internet import PUBLIC

VALUE = "ghp_Made0Up1For2The3Tests4Only5abcdefXYZ"
MARK = "0ephemeral0"

# Prints each place that has the text whose mirror image it is given. So that is in no argument.
SEARCH = r"""
import glob, os, re, sys
wanted = sys.argv[1][::-1].encode()

def look(path, start=0, size=1 << 26):
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
            if start:
                file.seek(start)
            if wanted in (file.read(size) or b""):
                print("found in", path)
    except (OSError, OverflowError):
        pass

for top, dirs, files in os.walk("/"):
    if top == "/":
        dirs[:] = set(dirs) - {"usr", "opt", "sys", "proc", "dev"} | {"dev/shm"}
    if top != sys.argv[2]:
        for name in files:
            look(os.path.join(top, name))
    else:
        dirs.clear()
for process in set(glob.glob("/proc/[0-9]*")) - {f"/proc/{os.getpid()}"}:
    look(f"{process}/environ")
    look(f"{process}/cmdline")
    try:
        maps = open(f"{process}/maps").read()
    except OSError:
        continue
    for start, end in re.findall(r"^(\w+)-(\w+) rw", maps, re.MULTILINE):
        look(f"{process}/mem", int(start, 16), min(int(end, 16) - int(start, 16), 1 << 26))
print("searched")
"""


def search_words(text, passed_over="/nowhere"):
    """The argv that searches all files but the system's programs, and all processes."""
    return [sys.executable, "-ISc", SEARCH, text[::-1], str(passed_over)]


class Request(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        """The requests are in the far side's list."""

    def __getattr__(self, name):
        if not name.startswith("do_"):
            raise AttributeError(name)
        return self.attend

    def attend(self):
        self.server.heard.append(self.headers)
        self.server.answer(self)

    def body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = bytearray()
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return bytes(body)

    def head(self, status, fields):
        self.send_response(status)
        for name, value in fields.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, body=b"ok\n", status=200, fields=()):
        self.head(status, {"Content-Length": len(body), **dict(fields)})
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


class FarSide:
    """answer(request) replies to each; heard has their fields. No certificate, no TLS."""

    def __init__(self, internet, certificate, port=443, address=PUBLIC):
        self.heard, self.answer = [], Request.reply
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            context.load_cert_chain(certificate)

        def handle(connection):
            with context.wrap_socket(connection, True) if certificate else connection as stream:
                Request(stream, ("", 0), self)

        self.handle = handle
        internet.serve(port, handle, address)

    def values(self, name="Authorization"):
        return [fields[name] for fields in self.heard]


def trusting(project, internet):
    """Gives a certificate for the public names, which the user's variable makes trusted."""
    certificate = internet.certificate()
    project.env.update(SSL_CERT_FILE=str(certificate), TOKEN=VALUE)
    return certificate
