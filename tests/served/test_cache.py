import itertools
import os
import signal
import subprocess
import sys
import threading
import time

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


def test_each_repeat_is_a_fresh_call_and_its_own_entry(serve):
    server = serve(counting())
    assert values(server, "aa", "ab") == [1, 2, 3, 4]
    assert values(server, "ba", "aaa") == [4, 1, 2, 3, 5]


def test_whatever_changes_the_request_misses_the_cache(serve):
    server = serve(counting())
    changes = [
        {},
        {"model": "m"},
        {"judge_prompt": "{completion}?"},
        {"options": {"seed": 1}},
        {"cache": False},
    ]
    assert [values(server, "a", **change) for change in changes] == [[1], [2], [3], [4], [5]]
    assert values(serve(in_turn(says("9"))), "a") == [9]


def test_another_scale_rereads_the_replies_for_nothing(serve):
    server = serve(in_turn(says("GRADE: C")))
    assert values(server, "a") == [None]
    assert values(server, "a", verdict="C=1,I=0") == [1]
    assert len(server.requests) == 1


def test_cached_replies_are_announced_and_expire(serve, monkeypatch):
    server = serve(in_turn(Reply({"rewards": [1]}), Reply({"rewards": [2]})))
    values(server, "a", judge_prompt=None)
    with open_served(server.url) as scorer:
        assert scorer.score([(TASK, "a")])[0].value == 1
    assert "1 reply came from the cache" in scorer.notes[-1]
    later = time.time() + 25 * 3600
    monkeypatch.setattr(cache, "time", lambda: later)
    assert values(server, "a", judge_prompt=None) == [2]


def test_a_run_whose_server_went_away_resumes(serve):
    server = serve(in_turn(*[says("1")] * 10, Reply({}, 503)))
    with pytest.raises(AuditError, match=r"stopped answering.*resume"):
        values(server, range(40), retries=0)
    server.answer, before = in_turn(says("2")), len(server.requests)
    assert values(server, range(40)) == [1] * 10 + [2] * 30
    assert len(server.requests) - before == 30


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
    server.answer = in_turn(says("2"))
    assert values(server, range(8)) == [1] * 5 + [2] * 3


def test_a_damaged_cache_is_named_and_the_run_goes_on(serve, tmp_path):
    (tmp_path / cache.FILE).write_text("not a database, and long enough to be noticed")
    with open_served(serve(in_turn(Reply({"rewards": [1]}))).url, cache=tmp_path) as scorer:
        assert scorer.score([(TASK, "a")])[0].value == 1
    assert "Replies are not cached" in scorer.notes[-1]
