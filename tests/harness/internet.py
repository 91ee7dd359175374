"""A small internet for one test: a network namespace that has nothing but loopback.

Its "public" and "private" addresses are routed to that loopback, so they exist only there. The
test's process makes the servers' sockets in it, and each ephemeral command starts in it.
"""
import http.server
import os
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import suppress

from .machines import move_into
from .processes import PATIENCE

PUBLIC = "44.44.44.1"
OWN = "44.44.44.2"  # public too, but that of an interface
PRIVATE = "10.44.44.1"
NAMES = {PUBLIC: "shop.example api.shop.example myshop.example other.example registry.npmjs.org",
         PRIVATE: "intranet.example", OWN: "self.example", "127.0.0.1": "localhost loop.example"}

# Holds the namespaces, and hands out sockets that are bound there (or not, for the port 0).
KEEPER = """
import socket
channel = socket.socket(fileno=0)
while request := channel.recv(100).decode().split():
    with socket.socket(type=int(request[0])) as made:
        if int(request[2]):
            made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            made.bind((request[1], int(request[2])))
        socket.send_fds(channel, [b"."], [made.fileno()])
"""


class Internet:
    def __init__(self, project):
        self.project = project
        self.sockets = []
        self.etc = project.scratch()
        (self.etc / "hosts").write_text("".join(f"{key} {text}\n" for key, text in NAMES.items()))
        (self.etc / "resolv.conf").write_text("nameserver 127.0.0.53\n")
        (self.etc / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files dns\n")
        setup = (f"ip link set lo up; ip route add local {PUBLIC} dev lo; "
                 f"ip route add local {PRIVATE} dev lo; ip address add {OWN}/32 dev lo; "
                 f'for file in {self.etc}/*; do mount --bind $file /etc/${{file##*/}}; done')
        self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self.keeper = subprocess.Popen(
                ["unshare", "--map-current-user", "--keep-caps", "--net", "--mount", "sh", "-ec",
                 f'{setup}; exec "$@"', "sh", sys.executable, "-ISc", KEEPER],
                stdin=theirs, env=project.env)
        self.socket()  # once it answers, the namespaces stand
        self.enter = ["nsenter", f"--target={self.keeper.pid}", "--user", "--net", "--mount",
                      "--preserve-credentials", "sh", "-c", 'cd "$0" && exec "$@"',
                      project.workspace]
        move_into(project, self.enter)

    def close(self):
        for made in self.sockets:
            with suppress(OSError):
                made.shutdown(socket.SHUT_RDWR)
            made.close()
        self.channel.close()
        self.keeper.wait()

    def socket(self, address="-", port=0, kind=socket.SOCK_STREAM):
        self.channel.send(f"{int(kind)} {address} {port}".encode())
        made = socket.socket(fileno=socket.recv_fds(self.channel, 1, 1)[1][0])
        made.settimeout(PATIENCE)
        self.sockets.append(made)
        return made

    def connect(self, address, port):
        made = self.socket()
        made.connect((address, port))
        return made

    def listen(self, port, address=PUBLIC):
        listener = self.socket(address, port)
        listener.listen(1024)
        return listener

    def serve(self, port, handle, address=PUBLIC):
        """Calls handle(connection) in a thread for each client. Gives the list of the clients."""
        listener, clients = self.listen(port, address), []
        listener.settimeout(None)

        def attend(connection):
            with suppress(OSError), connection:
                handle(connection)

        def accept():
            with suppress(OSError):
                while True:
                    clients.append(listener.accept()[0])
                    threading.Thread(target=attend, args=clients[-1:], daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return clients

    def website(self, files, port=80, address=PUBLIC, certificate=None):
        """Serves a directory, and echoes what is posted. Gives the list of the requests."""
        requests = []
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            context.load_cert_chain(certificate)

        def handle(connection):
            with context.wrap_socket(connection, True) if certificate else connection as stream:
                Site(stream, ("", 0), requests, directory=os.fspath(files))

        self.serve(port, handle, address)
        return requests

    def certificate(self):
        """A PEM file for all the names, which is its own authority."""
        path = self.project.scratch() / "authority.pem"
        names = ",".join(f"DNS:{name}" for name in NAMES[PUBLIC].split())
        self.project.host(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                           "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                           f"subjectAltName={names}", "-keyout", path, "-out", path])
        return path


class Site(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        """The requests are in the list."""

    def parse_request(self):
        parsed = super().parse_request()
        self.server.append((self.requestline, dict(self.headers) if parsed else {}))
        return parsed

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def do_POST(self):
        body = self.read_body()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def pour(source, sink):
    """Copies until the source ends, and passes the end on."""
    while data := source.recv(1 << 16):
        sink.sendall(data)
    sink.shutdown(socket.SHUT_WR)


def echo(connection):
    pour(connection, connection)
