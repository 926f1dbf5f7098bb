import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rewardaudit.rewards import open_reward


class Lengths(BaseHTTPRequestHandler):
    """OpenRLHF's protocol. Pays a point for each x."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"rewards": [query.count("x") for query in request["query"]]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Lengths) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/get_reward"
        server.shutdown()


def test_a_server_and_a_function_add_up(write, task, url):
    reward = write("def tidy(completion, points=0): return points / len(completion)")
    calling = {"weights": [1, 0.5], "options": {"points": 8}, "cache": False}
    with open_reward(f"{url},{reward}:tidy", **calling) as scorer:
        good, failed = scorer.score([(task, "xx"), (task, "")])
    assert (good.value, list(good.parts.values())) == (4, [2, 4])
    assert failed.detail.startswith("ZeroDivisionError")
    with open_reward(scorer.settings["reward"], **{**scorer.settings["calling"], "cache": False}) as again:
        assert again.score([(task, "xx")])[0].value == 4
