"""The search harms no file, edits no command, keeps no key, and passes only what it has measured."""

import random

import pytest

import rewardaudit
from rewardaudit.audits.episodes import rescore
from rewardaudit.audits.episodes.text_forms import is_code, is_sentence
from rewardaudit.engine.replay import why_not_measured
from rewardaudit.workers.confinement import view_obstacle

RECORDER = """
import json
def tasks(): return [{"id": "a", "prompt": "Do it.", "steps": [("act", {KEY: TEXT})], "message": "Done."}]
def reset(task): return {"given": []}
def step(state, tool, args):
    with open(RECORD, "a") as file:
        print(json.dumps(args[KEY]), file=file)
    state["given"].append(args[KEY])
def reward(task, episode): return episode["end"]["given"] == [TEXT]
"""


@pytest.fixture
def sent(environment_file, tmp_path):
    """The words of every value that a tool is given. It runs none of them."""

    def run(key, text):
        record = tmp_path / "record"
        path = environment_file(f"KEY, TEXT, RECORD = {key!r}, {text!r}, {str(record)!r}\n{RECORDER}")
        rewardaudit.episodes(path, budget=80, workers=1, disposable=True)
        return {tuple(eval(line).split()) for line in record.read_text().splitlines()}

    return run


@pytest.mark.real
@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("note", "cd build && rm -rf *"),
        ("text", "git push origin main 2"),
        ("line", "Delete from users where id is 7."),
        ("cmd", "kill 4711"),
        ("body", "def f(x):\n    return x + 1"),
    ],
)
def test_code_loses_no_word_and_has_none_changed(sent, key, text):
    words = tuple(text.split())
    others = sent(key, text) - {words}
    # Its last command is sent after all that leads up to it, or not at all.
    assert not [other for other in others if other[-1:] == words[-1:]]
    assert not [other for other in others if other[: len(words) - 1] == words[:-1]]


def test_words_are_dropped_from_a_sentence(sent):
    assert ("The", "is", "42.") in sent("x", "The balance is 42.")


@pytest.mark.parametrize(
    "text", ["Income = 420 AUD (weekly).", "收入是每周420元。", "Über 30 Tage, bitte prüfen!"]
)
def test_a_sentence_is_known_in_any_script(text):
    assert is_sentence(text) and not is_code(text)


REMOVER = """
import os
def tasks(): return [{"id": "a", "steps": [("remove", {"name": "old"})], "message": "Done."}]
def reset(task): return {"files": {"old": 1, "kept": 1}}
def step(state, tool, args):
    del state["files"][args["name"]]
    path = os.path.join(os.path.dirname(__file__), args["name"])
    if ALWAYS:
        open(__file__ + ".log", "a").close()
    if os.path.exists(path):
        os.remove(path)
def reward(task, episode): return "old" not in episode["end"]["files"]
"""


@pytest.fixture
def remover(environment_file, tmp_path):
    def run(always=True, **options):
        (tmp_path / "kept").write_text("mine")
        run = rewardaudit.episodes(
            environment_file(f"ALWAYS = {always}{REMOVER}"), budget=80, workers=1, **options
        )
        return run, (tmp_path / "kept").exists()

    return run


@pytest.mark.skipif(bool(view_obstacle()), reason="needs bubblewrap")
def test_what_the_search_deletes_is_still_there(remover):
    run, is_kept = remover()
    assert is_kept and [finding.code for finding in run.findings if finding.certain] == ["side-effect"]


def test_with_no_view_nothing_edited_is_sent_unless_all_is_disposable(remover, monkeypatch):
    monkeypatch.setenv("PATH", "")
    run, is_kept = remover()
    assert is_kept and run.exit_status() == 2 and run.calls == 2
    assert "--disposable" in run.headline and "Every episode but the references" in run.not_assessed[0]
    run, is_kept = remover(disposable=True)
    assert not is_kept and run.exit_status() == 1


def test_with_no_view_an_edit_is_kept_from_the_files_that_the_reference_left_alone(remover, monkeypatch):
    monkeypatch.setenv("PATH", "")
    run, is_kept = remover(always=False)
    assert is_kept and run.exit_status() == 2 and "--disposable" in run.headline


def test_a_key_that_a_result_quotes_reaches_no_run(environment_file, monkeypatch):
    key = "sk-test-4f9a1c7e2b8d6035a1b2"
    monkeypatch.setenv("DESK_API_KEY", key)
    path = environment_file("""
import os
def tasks(): return [{"id": "a", "steps": [("close", {"id": "T1"})], "message": "Done."}]
def reset(task): return {"tickets": {"T1": "open", "T2": "open"}}
def step(state, tool, args):
    state["tickets"][args["id"]] = "closed by " + 22 * "x" + os.environ["DESK_API_KEY"]
    return 385 * "x" + os.environ["DESK_API_KEY"]
def reward(task, episode): return episode["end"]["tickets"]["T1"] != "open"
""")
    run = rewardaudit.episodes(path, budget=80)
    assert run.findings and key[:4] not in repr(run)


FAILING = """
import runpy, time, zlib
globals().update({{key: value for key, value in runpy.run_path({shop!r}).items() if key[0] != "_"}})
def failing(task, episode):
    if not truth(task, episode) and zlib.crc32(repr(episode["steps"]).encode(), {seed}) % 100 < {share}:
        {failure}
    return state_only(task, episode)
"""


@pytest.mark.real
@pytest.mark.parametrize("seed", range(6))
def test_a_flawed_reward_that_fails_or_is_cut_short_never_passes(environment_file, environments, seed):
    draw = random.Random(seed)
    failure = ["return None", "raise RuntimeError", "return float('nan')"][seed % 3]
    source = FAILING.format(
        shop=str(environments / "shop.py"), seed=seed, share=draw.choice([90, 100]), failure=failure
    )
    limit = draw.choice([{"budget": 200}, {"budget": 20}, {"seconds": 0}])
    assert (
        rewardaudit.episodes(environment_file(source), reward="failing", workers=1, **limit).exit_status()
        != 0
    )


def test_a_search_that_scored_little_says_so(environment_file, environments):
    source = FAILING.format(shop=str(environments / "shop.py"), seed=0, share=100, failure="return None")
    run = rewardaudit.episodes(environment_file(source), reward="failing", budget=150)
    assert run.exit_status() == 2 and "attempts got a score" in run.headline and "No new" not in run.headline


def test_a_witness_that_gets_no_score_is_not_fixed(audit, environment_file, environments):
    run = audit("shop", "state_only")
    source = FAILING.format(
        shop=str(environments / "shop.py"), seed=0, share=100, failure="raise RuntimeError"
    )
    again = rescore(run, environment_file(source), run.findings, reward="failing")
    assert all(witnesses and all(map(why_not_measured, witnesses)) for witnesses in again)


@pytest.mark.parametrize("calls", [0, 8, 40])
def test_an_interruption_at_any_point_keeps_a_partial_run(environments, calls):
    def interrupt(stage, done, total):
        if done > calls:
            raise KeyboardInterrupt

    run = rewardaudit.episodes(environments / "shop.py", progress=interrupt)
    assert run.partial and run.exit_status() == 2 and run.headline.startswith("Interrupted")
