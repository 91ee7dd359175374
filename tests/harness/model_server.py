"""Usage: model_server.py PLAN COMMAND...

Runs COMMAND while a scripted stand-in for Anthropic's API listens on loopback. It is meant for a
network namespace of its own, so the port is fixed. It never opens a connection.

PLAN is a JSON file with
  steps        the tool calls to ask for, one a turn, each as [tool, input]
  answer       what to say after the last
  log          a file that gets each request, as a line of JSON
  certificate  optional: a PEM file, with which it also plays an HTTPS proxy and the token service
"""
import http.server
import json
import signal
import ssl
import subprocess
import sys
import threading
import uuid

PORT = 8099
URL = f"http://127.0.0.1:{PORT}"


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, plan):
        super().__init__(("127.0.0.1", PORT), Handler)
        self.plan = plan
        self.call_prefix = f"toolu_{uuid.uuid4().hex}_"
        self.lock = threading.Lock()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)

    def note(self, **request):
        with self.lock, open(self.plan["log"], "a") as log:
            print(json.dumps(request), file=log)

    def next_block(self, request):
        """The conversation shows how far the plan has come, so a repeated request does no harm."""
        conversation = json.dumps(request["messages"])
        offered = {tool["name"] for tool in request.get("tools", [])}
        for number, (tool, arguments) in enumerate(self.plan["steps"]):
            call = f"{self.call_prefix}{number:03}"
            if call not in conversation and tool in offered:
                return {"type": "tool_use", "id": call, "name": tool, "input": arguments}
        return {"type": "text", "text": self.plan["answer"]}


def as_events(message):
    (block,) = message["content"]
    if block["type"] == "text":
        empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    events = {
        "message_start": {"message": message | {"content": [], "stop_reason": None}},
        "content_block_start": {"index": 0, "content_block": block | empty},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": message["stop_reason"]},
                          "usage": message["usage"]},
        "message_stop": {},
    }
    return "".join(f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n"
                   for name, fields in events.items())


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        """The terminal is the command's."""

    def reply(self, text, media_type="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_CONNECT(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server.plan["certificate"])
        self.send_response(200)
        self.end_headers()
        with context.wrap_socket(self.connection, server_side=True) as tunnel:
            Handler(tunnel, self.client_address, self.server)

    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        answer = {"/v1/messages": self.converse, "/v1/oauth/token": self.refresh}.get(path)
        if not answer:
            return self.send_error(404)
        request = json.loads(body)
        self.server.note(path=path, authorization=self.headers["Authorization"], body=request)
        return answer(request)

    def converse(self, request):
        block = self.server.next_block(request)
        message = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant",
                   "model": request["model"], "content": [block],
                   "stop_reason": "end_turn" if block["type"] == "text" else "tool_use",
                   "usage": {"input_tokens": 1, "output_tokens": 1}}
        if request.get("stream"):
            self.reply(as_events(message), "text/event-stream")
        else:
            self.reply(json.dumps(message))

    def refresh(self, _):
        self.reply(json.dumps({"token_type": "Bearer", "expires_in": 8 * 3600,
                               "access_token": "made-up-second-access",
                               "refresh_token": "made-up-second-refresh",
                               "scope": "user:inference user:profile"}))


def main(plan_path, *command):
    with open(plan_path) as plan:
        server = Server(json.load(plan))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
