"""A scripted HTTP server on loopback, and other helpers of the tests."""

import json
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import agent

ROOT = Path(__file__).parent.parent


@dataclass
class Response:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    ending: str = "whole"  # of a chunked body; or "dropped", or "never"


@dataclass
class Received:
    path: str
    headers: object
    body: object


DROP = Response(status=0)  # close the connection without a word


def completion(content, finish="stop", **message):
    choice = {
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
    }
    return Response({"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}})


def native(*calls, **message):
    listed = [
        {"id": f"call{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for n, (name, arguments) in enumerate(calls)
    ]
    return completion(None, "tool_calls", tool_calls=listed, **message)


def failure(status, message, headers=None, **details):
    return Response({"error": {"message": message, **details}}, status, headers or {})


def events(*chunks, done=False, ending="whole"):
    text = "".join(f"event: {c.get('type', 'message')}\ndata: {json.dumps(c)}\n\n" for c in chunks)
    if done:
        text += "data: [DONE]\n\n"
    return Response(text, headers={"Content-Type": "text/event-stream"}, ending=ending)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode()
        with suppress(ValueError):
            body = json.loads(body)
        response = self.server.respond(Received(self.path, self.headers, body))
        if response is DROP:
            return
        is_text = isinstance(response.body, str)
        payload = (response.body if is_text else json.dumps(response.body)).encode()
        kind = "text/html; charset=utf-8" if is_text else "application/json"
        self.send(response, payload, kind)

    def send(self, response, payload, kind):
        with suppress(OSError):
            self.send_response(response.status)
            for name, value in (
                {"Content-Type": kind, "Content-Length": len(payload)} | response.headers
            ).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class KeepAliveHandler(Handler):
    """Sends a body in chunks and keeps the connection, as a hosted provider does."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections += 1

    def send(self, response, payload, kind):
        with suppress(OSError):
            self.send_response(response.status)
            headers = {"Content-Type": kind, "Transfer-Encoding": "chunked"} | response.headers
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for start in range(0, len(payload), 7):  # which also cuts characters in two
                piece = payload[start : start + 7]
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
            if response.ending == "whole":
                self.wfile.write(b"0\r\n\r\n")
            self.close_connection = response.ending == "dropped"


class Server(ThreadingHTTPServer):
    """Plays its script in order, then repeats the last. A string is a chat completion."""

    request_queue_size = 256

    def __init__(self, handler=Handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.connections = 0
        self.url, self.script, self.received = f"http://127.0.0.1:{self.server_port}", [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def plays(self, *script):
        self.script = list(script)

    def respond(self, request):
        self.received.append(request)
        response = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        response = response(request) if callable(response) else response
        return completion(response) if isinstance(response, str) else response

    @property
    def bodies(self):
        return [request.body for request in self.received]

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, url, **options):
    """Run a real server until it answers at `url`, and end it afterwards."""
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )
    try:
        for _ in range(600):
            assert process.poll() is None, f"{command} ended"
            with suppress(OSError), urllib.request.urlopen(url, timeout=5):
                break
            time.sleep(0.2)
        yield
    finally:
        process.kill()
        process.wait()


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=280, **options)


def notes(answer):
    return [name for step in answer.steps for name in step.note_names]


def act(tool, argument):
    return f'Thought: Next.\nAction: {tool}("{argument}")'


def call(tool, **arguments):
    return json.dumps({"tool_name": tool, "arguments": arguments})


SAVED_AS = [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n"), ("utf-8", "\r")]


def save(name, text, encoding="utf-8", line_end="\n"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    return path


def parsed(reply):
    """The thought, action and answer that agent.py's loop reads in a reply."""
    text = agent.tidy(reply, agent.THOUGHT, agent.ACTION, agent.FINAL_ANSWER).text
    return agent.parse_thought(text), agent.parse_action(text), agent.parse_final_answer(text)
