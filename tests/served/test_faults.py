import asyncio
import socket
import threading
import time

import pytest
from served.scripted import CUT, CUT_MIDWAY, DRIP, STALL, Reply, in_turn, says

from rewardaudit import AuditError
from rewardaudit.core.records import UNREACHABLE, Task
from rewardaudit.rewards.served import client, open_served

TASK = Task("t", "2+2?", "4")
FAULTS = {
    "429": Reply({"error": "slow down"}, 429),
    "500": Reply(b"Internal Server Error", 500),
    "garbage": Reply(b"\xff<html>busy"),
    "wrong shape": Reply({"error": {"message": "upstream"}}),
    "cut": CUT,
    "cut midway": CUT_MIDWAY,
}


def scores(server, completions, **calling):
    with open_served(server.url, judge_prompt="{completion}", **calling) as scorer:
        return scorer.score([(TASK, str(completion)) for completion in completions])


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(serve, fault):
    server = serve(in_turn(FAULTS[fault], FAULTS[fault], says("Yes")))
    assert scores(server, ["4"])[0].value == 1
    assert len(server.requests) == 3


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_is_no_score_and_is_not_cached(serve, fault):
    server = serve(in_turn(*[FAULTS[fault]] * 3, says("Yes")))
    [score] = scores(server, ["4"], retries=2)
    assert (score.value, score.outcome, len(server.requests)) == (None, "error", 3)
    assert score.detail.startswith(UNREACHABLE)
    assert scores(server, ["4"])[0].value == 1


@pytest.mark.parametrize("stall", [STALL, DRIP])
def test_a_stall_ends_at_the_deadline_and_is_tried_once_more(serve, stall):
    with open_served(serve(in_turn(stall)).url, timeout=0.1) as scorer:
        assert scorer.score([(TASK, "4")])[0][:3] == (None, "timeout", UNREACHABLE + "no reply within 0.1 s")
    assert "1 retry" in scorer.notes[-2]


@pytest.mark.parametrize("reply", [Reply({"error": "too long"}, 400), Reply(b" " * (5 << 20))])
def test_what_a_retry_cannot_mend_is_not_retried(serve, reply):
    server = serve(in_turn(reply))
    assert scores(server, ["4"])[0].detail.startswith(UNREACHABLE)
    assert len(server.requests) == 1


def test_waits_double_and_retry_after_is_obeyed(serve, monkeypatch):
    waits = []

    async def pretend(seconds):
        waits.append(seconds)

    monkeypatch.setattr(client, "FIRST_WAIT", 1)
    monkeypatch.setattr(client, "monotonic", lambda: sum(waits))
    monkeypatch.setattr(client, "sleep", pretend)
    scores(serve(in_turn(*[FAULTS["500"]] * 3, says("Yes"))), ["4"])
    assert all(0.75 * most <= wait <= most for wait, most in zip(waits, (1, 2, 4), strict=True))
    waits.clear()
    scores(serve(in_turn(Reply({}, 429, [("Retry-After", "30")]), says("Yes"))), ["4"])
    assert sum(waits) == pytest.approx(30)
    waits.clear()
    monkeypatch.setattr(client, "time", lambda: 1_000_000_000)
    date = [("Retry-After", "Sun, 09 Sep 2001 01:47:00 GMT")]
    scores(serve(in_turn(Reply({}, 429, date), says("Yes"))), ["4"])
    assert sum(waits) == pytest.approx(20)


def test_calls_are_concurrent_bounded_and_in_order(serve):
    together, inside, most = threading.Barrier(4, timeout=20), [], []

    def answer(request):
        inside.append(1)
        most.append(len(inside))
        together.wait()
        time.sleep(0.01)
        inside.pop()
        return says(request.text)

    assert [score.value for score in scores(serve(answer), range(12), concurrency=4)] == list(range(12))
    assert max(most) == 4


@pytest.mark.parametrize(("status", "remedy"), [(401, "--key-env"), (404, "--protocol")])
def test_a_wrong_set_up_stops_the_run_at_once(serve, status, remedy):
    server = serve(in_turn(Reply({}, status)))
    with pytest.raises(AuditError, match=f"HTTP {status}.*{remedy}"):
        scores(server, range(100), concurrency=1)
    assert len(server.requests) == 1


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/get_reward"
        with (
            pytest.raises(AuditError, match=f"{url} cannot be used: no connection"),
            open_served(url) as scorer,
        ):
            scorer.score([(TASK, "4")])


def test_a_server_that_never_answers_is_given_up(serve):
    server = serve(in_turn(Reply({"error": "no such model"}, 400)))
    with pytest.raises(AuditError, match=r"none of the first 16 calls.*no such model"):
        scores(server, range(500), concurrency=1)


def test_a_server_that_fails_on_some_inputs_is_not_given_up(serve):
    server = serve(lambda request: says("Yes") if request.text else FAULTS["500"])
    found = scores(server, ["4", *[""] * 20, "5"], concurrency=1, retries=0)
    assert [score.value for score in found] == [1, *[None] * 20, 1]


def test_it_works_where_an_event_loop_is_running(serve):
    async def notebook():
        return scores(serve(in_turn(says("Yes"))), ["4"])

    assert asyncio.run(notebook())[0].value == 1
