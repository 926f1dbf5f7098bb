"""Calls a second on a judge that takes 100 ms, at concurrency 16 and at 1, with the cache being written."""

import multiprocessing
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from served.scripted import says, serving

TASK = Task("t", "What is 6 times 12?", "72")
PROMPT = (
    "Question: {prompt}\nReference: {reference}\nAnswer: {completion}\nIs the answer right? Say yes or no."
)


def judge(parent: Connection) -> None:
    """In a process of its own, as a real one is."""

    def answer(request: object) -> object:
        time.sleep(0.1)
        return says("No")

    with serving(answer) as server:
        parent.send(server.url)
        parent.recv()


def rate(url: str, cache: str, concurrency: int, calls: int) -> float:
    with open_reward(url, judge_prompt=PROMPT, concurrency=concurrency, cache=cache) as scorer:
        began = time.perf_counter()
        scores = scorer.score([(TASK, f"{concurrency}.{n}") for n in range(calls)])
        seconds = time.perf_counter() - began
    assert all(score.value == 0 for score in scores)
    return calls / seconds


def main() -> None:
    near, far = multiprocessing.Pipe()
    multiprocessing.Process(target=judge, args=(far,), daemon=True).start()
    url = near.recv()
    with tempfile.TemporaryDirectory() as cache:
        one, many = rate(url, cache, 1, 50), rate(url, cache, 16, 800)
    near.send("done")
    print("| Measure | Figure | Baseline | Ratio |\n|---|--:|--:|--:|")
    baseline = f"{one:.1f} calls/s at concurrency 1"
    print(f"| 100 ms judge, concurrency 16 | {many:,.0f} calls/s | {baseline} | {many / one:,.1f}× |")


if __name__ == "__main__":
    main()
