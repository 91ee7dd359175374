"""Usage: model_server.py PLAN COMMAND...

Runs COMMAND while a scripted stand-in for the model APIs of Anthropic, OpenAI and Google listens
on loopback. It is meant for a network namespace of its own, so the port is fixed. It never opens a
connection.

PLAN is a JSON file with
  steps        the tool calls to ask for, one a turn, each as [tool, input]
  cues         optional: for each step, a text without which the conversation does not get it
  answer       what to say after the last
  log          a file that gets each request, as a line of JSON
  certificate  optional: a PEM file, with which it also plays an HTTPS proxy and the token services
"""
import base64
import http.server
import json
import re
import signal
import ssl
import subprocess
import sys
import threading
import urllib.parse
import uuid

PORT = 8099
URL = f"http://127.0.0.1:{PORT}"


def token(name, expiry=4_000_000_000):
    """A made-up JWT, since OpenAI's clients read the expiry and the account out of theirs."""
    claims = {"sub": name, "exp": expiry, "https://api.openai.com/auth": {
        "chatgpt_account_id": "made-up", "chatgpt_plan_type": "plus"}}
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims, "made-up"))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


SECOND_ACCESS = token("second")
SECOND_REFRESH = "made-up-second-refresh"


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, plan):
        super().__init__(("127.0.0.1", PORT), Handler)
        self.plan = plan
        self.call_prefix = f"toolu_{uuid.uuid4().hex[:12]}_"
        self.lock = threading.Lock()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)

    def note(self, **request):
        with self.lock, open(self.plan["log"], "a") as log:
            print(json.dumps(request), file=log)

    def next_call(self, request):
        """The conversation shows how far the plan has come, so a repeated request does no harm."""
        conversation, offered = json.dumps(request), json.dumps(request.get("tools", []))
        for number, (tool, arguments) in enumerate(self.plan["steps"]):
            call = f"{self.call_prefix}{number:03}"
            if "cues" in self.plan and self.plan["cues"][number] not in conversation:
                continue
            if call not in conversation and f'"name": "{tool}"' in offered:
                return {"id": call, "name": tool, "input": arguments}
        return None


def message_events(message):
    (block,) = message["content"]
    if block["type"] == "text":
        empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty = {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return {
        "message_start": {"message": message | {"content": [], "stop_reason": None}},
        "content_block_start": {"index": 0, "content_block": block | empty},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": message["stop_reason"]},
                          "usage": message["usage"]},
        "message_stop": {},
    }


def as_stream(events):
    return "".join(f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n"
                   for name, fields in events.items())


class Handler(http.server.BaseHTTPRequestHandler):
    error_message_format = "%(message)s"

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
        if "/accounts/check" in self.path:
            return self.reply(json.dumps({"accounts": [{
                "id": "made-up", "workspace_backend_origin": "https://chatgpt.com",
                "account_routing_override": "NO_CONSTRAINT"}]}))
        self.protocol_version = "HTTP/1.1"  # or codex would try its WebSocket again and again
        return self.send_error(426 if self.headers["Upgrade"] else 404)

    def do_POST(self):
        body = self.read_body().decode(errors="replace")
        path = self.path.partition("?")[0]
        for pattern, kind, answer in (
                ("/v1/messages$", "model", self.anthropic), ("/responses$", "model", self.openai),
                (":(streamG|g)enerateContent$", "model", self.google),
                ("/token$", "refresh", self.refresh),
                ("/tokeninfo$|:loadCodeAssist$", "account", self.google_account)):
            if re.search(pattern, path):
                request = json.loads(body) if body[:1] == "{" else dict(
                    urllib.parse.parse_qsl(body))
                self.server.note(kind=kind, host=self.headers["Host"], body=request,
                                 authorization=self.headers["Authorization"], key=self.key())
                return answer(request)
        return self.send_error(404)

    def key(self):
        given = (self.headers[name] for name in ("X-Api-Key", "X-Goog-Api-Key", "Authorization"))
        return next(filter(None, given), "").removeprefix("Bearer ")

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def anthropic(self, request):
        call = self.server.next_call(request)
        block = {"type": "tool_use", **call} if call else {
            "type": "text", "text": self.server.plan["answer"]}
        message = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant",
                   "model": request["model"], "content": [block],
                   "stop_reason": "tool_use" if call else "end_turn",
                   "usage": {"input_tokens": 1, "output_tokens": 1}}
        if request.get("stream"):
            self.reply(as_stream(message_events(message)), "text/event-stream")
        else:
            self.reply(json.dumps(message))

    def openai(self, request):
        call, answer = self.server.next_call(request), self.server.plan["answer"]
        item = {"id": f"item_{uuid.uuid4().hex}", "status": "completed"}
        if call:
            item.update(type="function_call", call_id=call["id"], name=call["name"],
                        arguments=json.dumps(call["input"]))
        else:
            item.update(type="message", role="assistant",
                        content=[{"type": "output_text", "text": answer, "annotations": []}])
        response = {"id": f"resp_{uuid.uuid4().hex}", "created_at": 0, "model": request["model"],
                    "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
        self.reply(as_stream({
            "response.created": {"response": response},
            "response.output_item.added": {"output_index": 0, "item": item | {"content": []}},
            **({} if call else {"response.output_text.delta": {
                "item_id": item["id"], "output_index": 0, "content_index": 0, "delta": answer}}),
            "response.output_item.done": {"output_index": 0, "item": item},
            "response.completed": {"response": response}}), "text/event-stream")

    def google(self, request):
        """With a login instead of a key, request and reply each come in an envelope."""
        call = self.server.next_call(request.get("request", request))
        part = {"functionCall": {"id": call["id"], "name": call["name"], "args": call["input"]}
                } if call else {"text": self.server.plan["answer"]}
        reply = {"candidates": [{"content": {"role": "model", "parts": [part]},
                                 "finishReason": "STOP"}]}
        text = json.dumps({"response": reply} if "request" in request else reply)
        if ":stream" in self.path:
            self.reply(f"data: {text}\n\n", "text/event-stream")
        else:
            self.reply(text)

    def google_account(self, _):
        self.reply(json.dumps({"expires_in": 3600, "scope": "openid",
                               "currentTier": {"id": "standard-tier"},
                               "cloudaicompanionProject": "made-up"}))

    def refresh(self, _):
        self.reply(json.dumps({"token_type": "Bearer", "expires_in": 8 * 3600,
                               "access_token": SECOND_ACCESS, "refresh_token": SECOND_REFRESH,
                               "id_token": SECOND_ACCESS, "scope": "user:inference user:profile"}))


def main(plan_path, *command):
    with open(plan_path) as plan:
        server = Server(json.load(plan))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
