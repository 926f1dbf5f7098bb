"""A loopback server that answers as a test tells it to, faults included."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return self.body["messages"][-1]["content"]


STALL, DRIP, CUT, CUT_MIDWAY = "stall", "drip", "cut", "cut midway"


def says(text, finish="stop"):
    return Reply({"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish}]})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, dict(self.headers), body)
        self.server.requests.append(request)
        reply = self.server.answer(request)
        self.close_connection = not isinstance(reply, Reply)
        with suppress(OSError):
            if isinstance(reply, Reply):
                data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self.start(reply.status, len(data), reply.headers)
                self.wfile.write(data)
            elif reply == STALL:
                self.server.ended.wait()
            elif reply == CUT_MIDWAY:
                self.start(200, 1000)
                self.wfile.write(b'{"choices": [')
            elif reply == DRIP:
                self.start(200, 10**6)
                while not self.server.ended.wait(0.01):
                    self.wfile.write(b" ")

    def start(self, status, length, headers=()):
        self.send_response(status)
        for name, value in (("Content-Length", length), *headers):
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests, self.ended = answer, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request, client_address):
        """A client that hangs up is part of these tests."""


def in_turn(*replies):
    """Gives the replies in order, and the last one from then on."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


@contextmanager
def serving(answer):
    with Server(answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()
