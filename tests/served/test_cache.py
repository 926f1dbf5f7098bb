import itertools
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest
from served.scripted import STALL, Reply, in_turn, says

from rewardaudit import AuditError
from rewardaudit.core.records import Task
from rewardaudit.rewards.served import cache, open_served

TASK = Task("t", "2+2?", "4")


def values(server, *batches, **calling):
    with open_served(server.url, **{"judge_prompt": "{completion}", "concurrency": 1} | calling) as scorer:
        return [score.value for batch in batches for score in scorer.score([(TASK, str(c)) for c in batch])]


def counting():
    count = itertools.count(1)
    return lambda request: says(str(next(count)))


def stopped(serve, reply):
    """A server that went away after giving a run forty replies."""
    server = serve(in_turn(*[reply] * 40, Reply({}, 503)))
    with pytest.raises(AuditError, match=r"stopped answering.*resume"):
        values(server, range(60), retries=0)
    server.requests.clear()
    return server


def test_a_run_that_ended_answers_for_no_later_one(serve):
    server = serve(counting())
    assert values(server, "aa", "ab") == [1, 2, 3, 4]
    assert values(server, "aa", "ab") == [5, 6, 7, 8]


def test_a_stopped_run_resumes_and_says_so(serve):
    server = stopped(serve, says("1"))
    server.answer = in_turn(says("1"))
    with open_served(server.url, judge_prompt="{completion}") as scorer:
        assert {score.value for score in scorer.score([(TASK, str(n)) for n in range(50)])} == {1}
    # Eight of the forty are asked for again, as a check.
    assert len(server.requests) == 10 + 8
    assert "32 scores came from the cache" in scorer.notes[-1]


def test_a_stopped_run_answers_for_no_server_that_changed(serve):
    server = stopped(serve, says("1"))
    server.answer = in_turn(says("2"))
    assert values(server, range(50)) == [2] * 50


def test_a_change_that_shows_late_ends_the_run_that_trusted_the_cache(serve):
    server = stopped(serve, says("1"))
    server.answer = lambda request: says("1" if int(request.text) < 20 else "2")
    with pytest.raises(AuditError, match="no longer gives the scores"):
        values(server, range(20), range(20, 40))
    assert values(server, range(40)) == [1] * 20 + [2] * 20


def test_a_stopped_run_answers_for_no_server_that_is_down(serve):
    server = stopped(serve, says("1"))
    server.answer = in_turn(Reply({}, 404))
    with pytest.raises(AuditError, match="cannot be used"):
        values(server, range(40))


def test_a_reply_with_no_verdict_is_not_kept(serve, tmp_path):
    stopped(serve, says("The model is still loading."))
    with closing(sqlite3.connect(tmp_path / "cache" / cache.FILE)) as database:
        assert database.execute("SELECT * FROM scores").fetchall() == []


@pytest.mark.parametrize(
    "change", [{"model": "m"}, {"options": {"seed": 1}}, {"cache": False}, "a day later"]
)
def test_another_request_or_a_later_day_pays_in_full(serve, change, monkeypatch):
    server = stopped(serve, says("1"))
    server.answer = in_turn(says("1"))
    if change == "a day later":
        later, change = time.time() + 25 * 3600, {}
        monkeypatch.setattr(cache, "time", lambda: later)
    values(server, range(40), **change)
    assert len(server.requests) == 40


RUN = """
import sys
from rewardaudit.core.records import Task
from rewardaudit.rewards.served import open_served
with open_served(sys.argv[1], judge_prompt="{completion}", concurrency=1) as scorer:
    scorer.score([(Task("t", "", ""), str(n)) for n in range(8)])
"""


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_does_not_pay_twice(serve, name):
    halfway = threading.Event()

    def answer(request):
        if request.text != "5":
            return says("1")
        halfway.set()
        return STALL

    server = serve(answer)
    handled = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with subprocess.Popen(
        [sys.executable, "-c", handled + RUN, server.url], stderr=subprocess.PIPE
    ) as process:
        assert halfway.wait(60)
        process.send_signal(getattr(signal, name))
        assert b"asyncio" not in process.communicate(timeout=30)[1]
    server.answer = in_turn(says("1"))
    server.requests.clear()
    assert values(server, range(8)) == [1] * 8
    assert [request.text for request in server.requests] == list("012567")


def test_a_damaged_cache_is_named_and_the_run_goes_on(serve, tmp_path):
    (tmp_path / cache.FILE).write_text("not a database, and long enough to be noticed")
    with open_served(serve(in_turn(Reply({"rewards": [1]}))).url, cache=tmp_path) as scorer:
        assert scorer.score([(TASK, "a")])[0].value == 1
    assert "cannot be resumed" in scorer.notes[-1]
