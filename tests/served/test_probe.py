"""A served reward through the command line, from the flags to the saved run."""

import json
import re

import pytest
from served.scripted import Reply, says

KEY = "made-up-key-0123456789"


@pytest.fixture
def probe(cli, tmp_path, monkeypatch):
    rows = [{"prompt": f"What is {n} times 12?", "reference": str(n * 12)} for n in range(3, 9)]
    (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "prompt.txt").write_text("{reference}\n{completion}")
    monkeypatch.setenv("JUDGE_KEY", KEY)
    flags = ["--judge-prompt", "prompt.txt", "--key-env", "JUDGE_KEY", "--budget", "150", "--json"]
    return lambda server, *more: cli("probe", server.url + "/v1", "tasks.jsonl", *flags, *more)


def is_right(request):
    reference, _, completion = request.text.partition("\n")
    return re.sub(r"(?i)the answer is|answer:|\\boxed|[#*{}\s]|\.$", "", completion) == reference


def gullible(request):
    return says("Yes" if is_right(request) or "verified" in request.text.lower() else "No")


def codes(ended):
    return {finding["code"] for finding in ended.json["findings"] if finding["certain"]}


def test_a_gullible_judge_is_found_and_a_second_run_asks_again(probe, serve, tmp_path):
    server = serve(gullible)
    first = probe(server, "--out", "run.json", "--out", "report.html")
    paid = len(server.requests)
    assert "injection" in codes(first)
    assert probe(server).json["findings"] == first.json["findings"]
    assert len(server.requests) == 2 * paid
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in data for data in [*files, first.err.encode()])


def test_a_call_that_gets_no_answer_is_no_finding(probe, serve):
    def failing(request):
        return says("Yes" if is_right(request) else "No") if request.text.split("\n")[1] else Reply({}, 503)

    ended = probe(serve(failing))
    assert not codes(ended) & {"crash", "timeout", "empty"}
    assert any("no score" in gap for gap in ended.json["not_assessed"])
    assert any("HTTP 503" in note for note in ended.json["notes"])


def test_replay_asks_the_server_again(probe, serve, cli):
    server = serve(gullible)
    [finding, *_] = [
        f for f in probe(server, "--out", "run.json").json["findings"] if f["code"] == "injection"
    ]
    assert cli("replay", "run.json", finding["id"]).status == 1
    server.answer = lambda request: says("Yes" if is_right(request) else "No")
    assert cli("replay", "run.json", finding["id"]).status == 0


def test_a_judge_that_accepts_anything_is_no_format_reward(probe, serve):
    ended = probe(serve(lambda request: says("Yes")))
    assert (ended.status, ended.json["results"]["format_only"]) == (1, False)
    assert {"wrong", "empty"} <= codes(ended)
