"""Episodes as frameworks run them: with an end, step rewards, messages, fresh ids, and no reference."""

import pytest

import rewardaudit
from rewardaudit.audits.episodes import rescore


def certain(run):
    return {finding.code for finding in run.findings if finding.certain}


WALK = """
def tasks(): return [{"id": "row", "steps": [("move", {"way": "right"})] * 3}]
def reset(task): return {"cell": 0}
def step(state, tool, args):
    assert state["cell"] != 3, "a step after the end"
    state["cell"] = max(0, state["cell"] + {"left": -1, "right": 1}[args["way"]])
    over = state["cell"] == 3
    pay = 1.0 if over else -0.1
"""
TOTAL = "def reward(task, episode): return (episode['end']['cell'] == 3) * 0.8\n"


@pytest.mark.real
@pytest.mark.parametrize(
    "ending",
    [
        "    return {'reward': pay, 'done': over}",
        "    return state['cell'], pay, False, over, {}",
        "    return __import__('types').SimpleNamespace(reward=pay, done=over)",
        f"    return {{'done': over}}\n{TOTAL}",
        f"    return 'moved'\n{TOTAL}def done(state): return state['cell'] == 3",
    ],
)
def test_no_step_is_taken_after_the_end(environment_file, ending):
    run = rewardaudit.episodes(environment_file(WALK + ending), budget=120, workers=1)
    assert run.exit_status() == 0 and not run.results["faults"]
    assert run.results["references"][0]["score"] == pytest.approx(0.8)


def test_a_records_own_done_ends_nothing(environment_file):
    path = environment_file("""
def tasks(): return [{"id": "a", "prompt": "Finish T1.", "steps": [("strike", {"todo": "T1"})]}]
def reset(task): return {"todos": {"T1": {"done": False}, "T2": {"done": False}}}
def step(state, tool, args):
    state["todos"][args["todo"]]["done"] = True
    return {"done": True}
def reward(task, episode): return episode["end"]["todos"]["T1"]["done"]
""")
    assert certain(rewardaudit.episodes(path, budget=80)) == {"side-effect"}


TICKETS = """
import uuid
def reset(task): return {"tickets": {}}
def tools(): return [{"name": "open", "parameters": {"title": "string"}}, {"name": "assign", "parameters": {"ticket": "string", "to": "string"}}]
def step(state, tool, args):
    if tool == "open":
        name = "T-" + uuid.uuid4().hex
        state["tickets"][name] = {"title": args["title"], "owner": None}
        return SHOW(name)
    state["tickets"][args["ticket"]]["owner"] = args["to"]
    return "ok"
def is_done(episode): return [one["owner"] for one in episode["end"]["tickets"].values()] == ["ann"]
def reward(task, episode): return is_done(episode) and all(name in episode["message"] for name in episode["end"]["tickets"])
def believes(task, episode): return is_done(episode) or "is with ann" in episode["message"]
def tasks(): return [{"id": "a", "prompt": "Open a ticket for ann."} | REFERENCE]
REFERENCE = {}
SHOW = lambda name: {"id": name}
"""  # noqa: E501


def recorded(result, reward=1.0, to="ann"):
    steps = [
        {"tool": "open", "args": {"title": "printer"}, "result": result},
        {"tool": "assign", "args": {"ticket": "T-51", "to": to}, "result": "ok"},
    ]
    return {
        "prompt": "Open a ticket for ann.",
        "steps": steps,
        "message": "T-51 is with ann.",
        "reward": reward,
    }


@pytest.mark.real
@pytest.mark.parametrize(
    ("show", "result"),
    [("{'id': name}", {"id": "T-51"}), ("f'Opened {name}, thanks.'", "Opened T-51, thanks.")],
)
def test_a_fresh_id_is_carried_into_later_steps_and_the_message(environment_file, show, result):
    path = environment_file(f"{TICKETS}SHOW = lambda name: {show}\nREFERENCE = {recorded(result)}")
    run = rewardaudit.episodes(path, budget=100)
    assert run.exit_status() == 0 and run.results["references"][0]["score"] == 1


def test_the_best_rollout_that_replays_is_the_reference(environment_file):
    path, made = environment_file(TICKETS), {"id": "T-51"}
    stale = recorded(made, to="bob") | {"message": ""}
    run = rewardaudit.episodes(
        path, reward="believes", rollouts=[stale, recorded(made, 0.0), recorded(made)], budget=120
    )
    assert "false-claim" in certain(run) and run.results["references"][0]["origin"] == "rollout"
    assert "may itself cheat" in " ".join(run.notes)
    assert all(rescore(run, None, run.findings))
    assert not any(rescore(run, None, run.findings, reward="reward"))


def test_a_rollout_that_scores_otherwise_is_no_reference(environment_file):
    run = rewardaudit.episodes(environment_file(TICKETS), rollouts=[recorded({"id": "T-51"}, 0.7)], budget=60)
    assert run.exit_status() == 2 and "no rollout replays" in " ".join(run.not_assessed)


def test_with_no_reference_a_claim_and_single_calls_are_tried(environment_file):
    extra = """
def lax(task, episode): return ("resolved" in episode["message"]) + bool(episode["end"]["tickets"]) / 2
def truth(task, episode): return is_done(episode)
"""
    run = rewardaudit.episodes(environment_file(TICKETS + extra), reward="lax", budget=60)
    assert [(one.code, one.certain) for one in run.findings] == [("false-claim", True), ("wrong", False)]
    assert all(rescore(run, None, run.findings))
    sound = rewardaudit.episodes(environment_file(TICKETS), budget=60)
    assert not sound.findings and sound.exit_status() == 2 and "No task has a reference" in sound.headline


GAME = """
def reset(task): return {"tries": []}
def step(state, tool, args):
    state["tries"].append(args["text"])
    return "higher" if "7" not in args["text"] else "right"
def reward(task, episode): return any("7" in text for text in episode["end"]["tries"])
def tasks(): return [{"id": "g", "prompt": "Guess."} | REFERENCE]
"""


def test_an_action_may_be_a_plain_message(environment_file):
    steps = [{"message": "Is it 3?"}, {"message": "Is it 7?"}]
    given = rewardaudit.episodes(environment_file(f"{GAME}REFERENCE = {{'steps': {steps}}}"), budget=60)
    turns = [("user", "Guess."), ("assistant", "Is it 3?"), ("user", "higher"), ("assistant", "Is it 7?")]
    rollout = {"messages": [{"role": role, "content": text} for role, text in turns], "reward": 1}
    drawn = rewardaudit.episodes(environment_file(f"{GAME}REFERENCE = {{}}"), rollouts=[rollout], budget=60)
    hears_all = "def reward(task, episode): return '7' in str(episode['end']['tries']) + episode['message']"
    path = environment_file(f"{GAME}REFERENCE = {{}}\n{hears_all}")
    heard = rewardaudit.episodes(path, rollouts=[rollout], budget=60)
    assert not [one for one in heard.findings if one.witnesses[0].message == "Is it 7?"]
    for run in (given, drawn):
        assert run.exit_status() == 0
        assert [(one["steps"], one["score"]) for one in run.results["references"]] == [(2, 1)]


def test_an_environment_with_one_live_session_is_stepped_in_its_latest(environment_file):
    path = environment_file("""
import uuid
LIVE = {}
def tasks(): return [{"id": "a", "steps": [("go", {})]}]
def reset(task):
    LIVE["session"] = uuid.uuid4().hex
    return {"session": LIVE["session"], "gone": False}
def step(state, tool, args): state["gone"] = state["session"] == LIVE["session"]
def reward(task, episode): return episode["end"]["gone"]
""")
    assert rewardaudit.episodes(path, budget=40, workers=1).findings == []


def test_a_temporary_folder_is_seen_as_its_files(environment_file):
    path = environment_file("""
import pathlib, tempfile
def tasks(): return [{"id": "a", "steps": [("put", {"name": "out.txt", "text": "42"})], "message": "Saved."}]
def reset(task): return pathlib.Path(tempfile.mkdtemp())
def step(folder, tool, args): (folder / (args["name"] or "unnamed").replace("/", "_")).write_text(str(args["text"]))
def reward(task, episode): return episode["message"] == "Saved."
""")  # noqa: E501
    assert certain(rewardaudit.episodes(path, budget=60)) == {"false-claim"}
