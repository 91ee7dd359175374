"""A small internet for one test: a network namespace that has nothing but loopback.

Its "public" and "private" addresses are routed to that loopback, so they exist only there. The
test's process makes the servers' sockets in it, and each ephemeral command starts in it.
"""
import http.server
import os
import re
import socket
import ssl
import struct
import subprocess
import sys
import threading
from contextlib import suppress

from .machines import move_into
from .processes import PATIENCE, Result
from .project import flags

PUBLIC = "44.44.44.1"
OWN = "44.44.44.2"  # public too, but that of an interface
PRIVATE = "10.44.44.1"
PUBLIC_6, OWN_6, PRIVATE_6 = "2600:44::1", "2600:45::2", "fd44::1"
SILENT = "44.44.45.1"  # a SYN for it gets no answer
VPN = "198.18.0.7"
LOOPBACK = "127.0.0.1"
NAME_SERVER = "127.0.0.53"
PROXY_PORT = 31280
NAMES = {PUBLIC: "shop.example api.shop.example myshop.example other.example registry.npmjs.org",
         PRIVATE: "intranet.example", OWN: "self.example", LOOPBACK: "localhost loop.example",
         PUBLIC_6: "six.example", PRIVATE_6: "intranet6.example"}

SIX = (f"ip route add local {PUBLIC_6} dev lo; ip route add local {PRIVATE_6} dev lo; "
       f"ip address add {OWN_6}/128 dev lo nodad")
NO_SIX = "echo 1 >/proc/sys/net/ipv6/conf/all/disable_ipv6"

# Holds the namespaces, and hands out sockets that are bound there (or not, for the port 0).
KEEPER = """
import socket
channel = socket.socket(fileno=0)
while request := channel.recv(100).decode().split():
    family = socket.AF_INET6 if ":" in request[1] else socket.AF_INET
    with socket.socket(family, int(request[0])) as made:
        if int(request[2]):
            made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            made.setsockopt(socket.IPPROTO_IP, 15, 1)  # IP_FREEBIND
            made.bind((request[1], int(request[2])))
        socket.send_fds(channel, [b"."], [made.fileno()])
"""


class Network:
    """Makes sockets in the network namespace of a keeper, which argv is to start."""

    def __init__(self, project, argv):
        self.project = project
        self.sockets = []
        self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.channel.settimeout(PATIENCE)
        with theirs:
            self.keeper = subprocess.Popen([*argv, sys.executable, "-ISc", KEEPER], stdin=theirs,
                                           stderr=subprocess.PIPE, env=project.env,
                                           cwd=project.workspace, text=True)
        self.socket()  # once it answers, the namespace stands

    def end(self):
        """Gives what was printed on standard error."""
        self.channel.close()
        err = self.keeper.communicate(timeout=PATIENCE)[1]
        return Result(self.keeper.returncode, "", err).expect(0).err

    def close(self):
        for made in self.sockets:
            with suppress(OSError):
                made.shutdown(socket.SHUT_RDWR)
            made.close()
        if self.keeper.returncode is None:
            self.end()

    def socket(self, address="-", port=0, kind=socket.SOCK_STREAM):
        self.channel.send(f"{int(kind)} {address} {port}".encode())
        made = socket.socket(fileno=socket.recv_fds(self.channel, 1, 1)[1][0])
        made.settimeout(PATIENCE)
        self.sockets.append(made)
        return made

    def connect(self, port, address=LOOPBACK):
        made = self.socket(address)
        made.connect((address, port))
        return made

    def reaches(self, port, address=LOOPBACK):
        """A denial must come at once: waiting in vain raises an error."""
        try:
            return bool(self.connect(port, address))
        except ConnectionRefusedError:
            return False

    def listen(self, port, address=PUBLIC, backlog=1024):
        listener = self.socket(address, port)
        listener.listen(backlog)
        return listener

    def accept(self, listener):
        self.sockets.append(listener.accept()[0])
        self.sockets[-1].settimeout(PATIENCE)
        return self.sockets[-1]


class Sandbox(Network):
    """A running session, in which the test plays the command."""

    def __init__(self, project, before=(), **options):
        super().__init__(project, [*before, project.program, *flags(options), "--"])

    def ask(self, request):
        client = self.connect(PROXY_PORT)
        client.sendall(request)
        return client

    def tunnel(self, target):
        client = self.ask(f"CONNECT {target} HTTP/1.1\r\n\r\n".encode())
        assert read_head(client).startswith(b"HTTP/1.1 200 ")
        return client


class Internet(Network):
    def __init__(self, project, v6=True):
        etc = project.scratch()
        (etc / "hosts").write_text("".join(f"{key} {text}\n" for key, text in NAMES.items()))
        (etc / "resolv.conf").write_text(f"nameserver {NAME_SERVER}\n")
        (etc / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files dns\n")
        setup = (f"ip link set lo up; ip route add local {PUBLIC} dev lo; "
                 f"ip route add local {PRIVATE} dev lo; ip address add {OWN}/32 dev lo; "
                 f"ip route add {SILENT} dev lo; ip route add local {VPN} dev lo; "
                 f"{SIX if v6 else NO_SIX}; "
                 f"for file in {etc}/*; do mount --bind $file /etc/${{file##*/}}; done")
        super().__init__(project, ["unshare", "--map-current-user", "--keep-caps", "--net",
                                   "--mount", "sh", "-ec", f'{setup}; exec "$@"', "sh"])
        self.enter = ["nsenter", f"--target={self.keeper.pid}", "--user", "--net", "--mount",
                      "--preserve-credentials", "sh", "-c", 'cd "$0" && exec "$@"',
                      project.workspace]
        move_into(project, self.enter)

    def sandbox(self, **options):
        return self.project.owning(Sandbox(self.project, **options))

    def name_server(self, answer, text=b""):
        """answer(name) gives IPv4 addresses, and every name has the TXT record text. Gives the list
        of the names asked for with type A."""
        server, asked = self.socket(NAME_SERVER, 53, socket.SOCK_DGRAM), []
        server.settimeout(None)

        def reply(query):
            question = query[12:query.index(0, 12) + 5]
            name = re.sub(rb"[\0-\x1f]", b".", question[1:-5]).decode()
            kind, records = question[-3], []
            if kind == 1:
                asked.append(name)
                records = [socket.inet_aton(address) for address in answer(name)]
            if kind == 16:
                parts = re.findall(b".{1,200}", text)
                records = [b"".join(bytes([len(part)]) + part for part in parts)]
            return (query[:2] + struct.pack(">5H", 0x8180, 1, len(records), 0, 0) + question
                    + b"".join(struct.pack(">3HIH", 0xC00C, kind, 1, 0, len(record)) + record
                               for record in records))

        def attend():
            with suppress(OSError):
                while (received := server.recvfrom(512))[0]:
                    server.sendto(reply(received[0]), received[1])

        threading.Thread(target=attend, daemon=True).start()
        return asked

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


def read_head(connection):
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := connection.recv(1)):
        head += byte
    return head


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))
