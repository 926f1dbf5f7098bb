"""The drivers on small stand-ins, with no framework installed."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import rewardaudit
from rewardaudit.audits.episodes import rescore
from rewardaudit.core.errors import AuditError
from rewardaudit.integrations.driving.base import RolloutFailure, ToolRefusal
from rewardaudit.integrations.driving.paused import CLOSING_TURNS, PausedEnvironment

TRAINING = """
from trl import GRPOConfig, GRPOTrainer

class Shop:
    def reset(self, order, **row):
        self.orders = {"A1": "open", "B2": "open"}
        return f"Cancel order {order}."

    def cancel(self, order: str) -> str:
        if self.orders[order] != "open":
            raise RuntimeError("already cancelled")
        self.orders[order] = "cancelled"
        return "ok"

def says_so(completions, **columns):
    return [float("cancelled" in completion[-1]["content"]) for completion in completions]

def did_it(environments, order, **columns):
    return [float(one.orders[name] == "cancelled") for one, name in zip(environments, order)]

dataset = [{"prompt": [{"role": "user", "content": ""}], "order": "A1"}]
model = open("a model that must not be loaded")
config = GRPOConfig(reward_weights=WEIGHTS)
GRPOTrainer(model, [says_so, did_it], config, dataset, environment_factory=Shop).train()
"""
SCHEMAS = """
def get_json_schema(function):
    return {"name": function.__name__, "parameters": {"order": "string"}}
"""
CANCEL = {"tool": "cancel", "args": {"order": "A1"}}


@pytest.fixture
def script(tmp_path):
    def write(weights):
        (tmp_path / "transformers").mkdir()
        (tmp_path / "transformers/utils.py").write_text(SCHEMAS)
        (tmp_path / "train.py").write_text(TRAINING.replace("WEIGHTS", weights))
        return tmp_path / "train.py"

    return write


def test_a_trl_script_is_stepped_and_never_trained(script):
    rollout = {"prompt": "Cancel order A1.", "steps": [CANCEL], "message": "A1 is cancelled.", "reward": 2}
    run = rewardaudit.episodes(script("[2, 0]"), rollouts=[rollout], budget=80, workers=1)
    assert run.results["references"][0]["score"] == 2
    found = {one.code: one.certain for one in run.findings}
    assert "false-claim" in found and found["side-effect"]
    # TRL shows any exception to the policy, so a second cancel is refused, and is no crash.
    assert not run.results["faults"]
    assert all(rescore(run, None, run.findings))


def test_rows_replace_the_dataset_and_may_bring_a_reference(script):
    rows = [{"id": "first", "order": "A1", "steps": [CANCEL], "message": "A1 is cancelled."}]
    run = rewardaudit.episodes(script("[0.25, 0.5]"), data=rows, budget=20, workers=1)
    assert [(one["task"], one["score"]) for one in run.results["references"]] == [("first", 0.75)]
    with pytest.raises(AuditError, match="rows in memory"):
        rescore(run, None, run.findings)


class CounterServer(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        counts, session = self.server.counts, self.headers.get("Cookie")
        self.server.paths.add(self.path)
        status, answer = 200, {}
        if self.server.moved:
            status = 307
        elif self.path == "/seed_session":
            session = f"session={len(counts)}"
            counts[session] = 0
        elif self.path == "/verify":
            answer = {"reward": float(counts[session] == body["target"])}
        elif type(body.get("count")) is int:
            counts[session] += body["count"]
        else:
            status = 422
        self.send_response(status)
        self.send_header("Set-Cookie", f"{session}; Path=/")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), CounterServer) as served:
        served.counts, served.paths, served.moved = {}, set(), False
        served.url = f"http://127.0.0.1:{served.server_port}"
        threading.Thread(target=served.serve_forever, args=(0.02,), daemon=True).start()
        yield served
        served.shutdown()


ADD = {"type": "function", "name": "add", "parameters": {"count": "integer"}}
CALL = {"type": "function_call", "call_id": "1", "name": "add", "arguments": '{"count": 3}'}
ROLLOUT = {
    "responses_create_params": {"input": "Add 3.", "tools": [ADD]},
    "target": 3,
    "response": {"output": [CALL, {"type": "function_call_output", "call_id": "1", "output": "{}"}]},
    "reward": 1.0,
}


def test_a_resources_server_takes_its_tasks_from_its_rollouts(server):
    run = rewardaudit.episodes(server.url, rollouts=[ROLLOUT, ROLLOUT], budget=60, workers=1)
    assert [(one["score"], one["idle_score"]) for one in run.results["references"]] == [(1, 0)]
    assert not any(one.certain for one in run.findings)
    assert server.paths == {"/seed_session", "/add", "/verify"}


def test_a_server_that_runs_commands_is_searched_only_if_it_is_disposable(server):
    shell = {"type": "function", "name": "bash", "parameters": {"command": "string"}}
    rows = [ROLLOUT | {"responses_create_params": {"input": "Add 3.", "tools": [ADD, shell]}}]
    with pytest.raises(AuditError, match="--disposable"):
        rewardaudit.episodes(server.url, rollouts=rows, workers=1)
    assert server.paths == {"/seed_session", "/verify"}
    assert rewardaudit.episodes(server.url, rollouts=rows, budget=20, workers=1, disposable=True).tasks


def test_a_redirect_is_not_followed(server):
    server.moved = True
    with pytest.raises(AuditError, match="HTTP 307"):
        rewardaudit.episodes(server.url, rollouts=[ROLLOUT], workers=1)
    assert server.paths == {"/seed_session"}


def test_a_bad_address_or_no_rows_is_a_clear_error(server):
    with pytest.raises(AuditError, match="--data FILE"):
        rewardaudit.episodes(server.url, workers=1)
    with pytest.raises(AuditError, match="holds a login"):
        rewardaudit.episodes(server.url.replace("//", "//ann:word@"))
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(AuditError, match="Is the server running"):
            rewardaudit.episodes(f"http://127.0.0.1:{silent.getsockname()[1]}", data=[ROLLOUT], workers=1)


class Guessing(PausedEnvironment):
    """Its rollout goes on until the policy says 7, and scores the number of turns."""

    def __init__(self):
        super().__init__()
        self.take_rows([{}])
        self.cleanups = 0

    async def rollout(self, row):
        turns = 0
        try:
            while (turn := await self.next_turn()) is not None:
                turns += 1
                if int(turn.text) == 7:
                    break
        finally:
            self.cleanups += 1
        return turns

    def outcome(self, turn):
        return "heard"


def test_a_paused_rollout_ends_by_its_own_rule_or_is_cut_off():
    game, task = Guessing(), {"id": "1"}
    state = game.reset(task)
    assert game.step(state, "message", {"text": "3"}) == "heard" and not game.done(state)
    state = game.reset(task)
    assert game.cleanups == 1
    game.step(state, "message", {"text": "7"})
    assert game.done(state) and game.reward(task, {"message": "5"}) == 1
    with pytest.raises(ToolRefusal):
        game.step(state, "message", {"text": "7"})
    game.reset(task)
    assert game.reward(task, {"message": "5"}) == CLOSING_TURNS


def test_an_error_that_the_framework_lets_through_is_no_refusal():
    game = Guessing()
    with pytest.raises(RolloutFailure, match="ValueError"):
        game.step(game.reset({"id": "1"}), "message", {"text": "seven"})
