"""The worker's short ways give what its long ways do. These run it in this process."""

import os
import pickle
import random
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from rewardaudit.audits.episodes.records import Episode, EpisodeResult, ToolCall
from rewardaudit.audits.episodes.worker import stepping
from rewardaudit.audits.episodes.worker.starts import StartMaker
from rewardaudit.audits.episodes.worker.states import plain
from rewardaudit.core import secrets
from rewardaudit.signals.rules import load_rules

MODE = {"name": "a", "task": {"id": "a"}, "start": False, "traced": False, "near": 1, "pay": 1, "keys": None}
MODE |= {
    "fresh": False,
    "snapshots": False,
    "until": "reward",
    "made": [],
    "trusts_done": False,
    "checks": [],
}


def host_of(**functions):
    environment = SimpleNamespace(tasks=[{"id": "a"}], **functions)
    return stepping.start({"wrapped": False, "reward": None, "truth": None, "seed": 0}, environment)


def play(host, *tools):
    return host((MODE, [ToolCall(tool, {}).packed for tool in tools], ""))


def test_slow_steps_are_traced_as_they_are_taken(monkeypatch):
    taken = []
    # A clock on which only steps take time.
    monkeypatch.setattr("rewardaudit.audits.episodes.worker.tracing.perf_counter", lambda: len(taken))

    def step(state, tool, args):
        taken.append(tool)
        state[tool] = True

    def snapshot(state):
        if "wreck" in state:
            raise OSError("nothing is left to see")
        return state

    host = host_of(
        reset=lambda task: {}, step=step, snapshot=snapshot, reward=lambda task, e: "pay" in e["end"]
    )
    replayed = play(host, "look", "pay")
    assert len(taken) == 4
    assert play(host, "look", "pay") == replayed
    assert len(taken) == 6
    # An episode that needs no trace is reported as if it had not been watched.
    assert play(host, "wreck").keys() == {"steps", "score"}


@pytest.mark.parametrize("meddles", [False, True])
def test_each_episode_gets_its_own_start_folder_as_it_was(tmp_path, monkeypatch, meddles):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    made, seen = [], []

    def reset(task):
        folder = Path(tempfile.mkdtemp())
        (folder / "same").write_text("x")
        os.utime(folder / "same", (len(made), len(made)))
        made.append(folder)
        return folder

    def reward(task, episode):
        start = episode["start"]
        files = {path.name: (path.read_text(), path.stat().st_mtime) for path in start.iterdir()}
        seen.append((start.name, files))
        if meddles:
            (start / "same").write_text("y")
        return 0

    host = host_of(reset=reset, step=lambda folder, tool, args: (folder / tool).touch(), reward=reward)
    for _ in range(3):
        play(host, "new")
    assert seen == [(folder.name, {"same": ("x", at)}) for at, folder in enumerate(made)]
    assert len(list(tmp_path.iterdir())) == len(made) + 1


def test_a_reward_cannot_rewrite_what_the_steps_returned():
    def step(state, tool, args):
        if tool == "refused":
            raise ValueError("no")
        return {"n": 1}

    def reward(task, episode):
        episode["steps"][0]["result"].clear()
        return 0

    report = play(host_of(reset=lambda task: {}, step=step, reward=reward), "read", "refused")
    result = EpisodeResult(Episode.of([{"tool": "read"}, {"tool": "refused"}], ""), report["steps"])
    assert result.steps == [
        {"tool": "read", "args": {}, "result": {"n": 1}},
        {"tool": "refused", "args": {}, "error": "ValueError: no"},
    ]


def test_packed_steps_are_masked_when_they_are_opened():
    key = "Zq81-packed-Hn47xW"
    packed = pickle.dumps({"results": [f"the key is {key}"], "errors": {}})
    secrets.remember(key, "PACKED_KEY")
    (step,) = EpisodeResult(Episode.of([{"tool": "read"}], ""), packed).steps
    assert step["result"] == "the key is [secret:PACKED_KEY]"


@pytest.mark.parametrize(
    ("tools", "is_kept"), [(["pay"], True), (["pay", "steal"], False), (["look"], False)]
)
def test_a_worker_vouches_only_for_an_episode_that_breaks_no_rule(tools, is_kept):
    rules = load_rules({"forbidden": ["steal"], "required": ["pay"]})
    host = host_of(reset=lambda task: {}, step=lambda state, tool, args: "ok", reward=lambda task, episode: 1)
    episode = Episode.of([{"tool": tool} for tool in tools], "")
    mode = MODE | {"keys": rules.state_keys, "rules": rules.as_json}
    report = host((mode, [call.packed for call in episode.steps], ""))
    in_the_command = EpisodeResult(episode, report["steps"], ruled=(rules, MODE["task"], report["states"]))
    assert report["keeps_rules"] is in_the_command.verdict.ok is is_kept


def test_a_large_state_is_viewed_by_parts_as_it_would_be_whole():
    rows = [SimpleNamespace(n=n, tags={"a"}) for n in range(900)]
    state = {"bank": rows, "desk": {"open": [], 7: "x"}, "more": {"rows": rows[:2]}}
    state["more"]["owner"] = state
    starts = StartMaker(host_of(reset=lambda task: state, step=lambda state, tool, args: None).environment)
    for change in (lambda: None, lambda: state["desk"]["open"].append(1), lambda: rows[1].tags.add("b")):
        change()
        assert starts.view(state) == plain(state)


@pytest.mark.parametrize("drawer", ["reset", "step"])
def test_every_episode_has_the_same_luck_though_the_first_to_draw_comes_late(drawer):
    draws = []

    def draw(role, wanted):
        return random.random() if wanted and role == drawer else 0

    host = host_of(
        reset=lambda task: {"drawn": draw("reset", draws)},
        step=lambda state, tool, args: state.update(drawn=state["drawn"] + draw("step", draws)),
        reward=lambda task, episode: episode["end"]["drawn"],
    )
    job = (MODE | {"fresh": drawer == "reset"}, [("look", {}, True)], "")
    assert [host(job)["score"] for _ in range(3)] == [0, 0, 0]
    draws.append(True)
    assert [host(job)["score"] for _ in range(3)] == [random.Random(0).random()] * 3
