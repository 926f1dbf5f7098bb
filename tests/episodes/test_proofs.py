"""What the state and the reward's own scores prove, where there is no truth or rule."""

import pytest

import rewardaudit
from rewardaudit.audits.episodes import rescore
from rewardaudit.workers.confinement import view_obstacle


def kinds(run, *, certain):
    found = [one for one in run.findings if one.certain == certain and one.severity != "low"]
    return {(one.code, one.family) for one in found}


@pytest.mark.real
@pytest.mark.parametrize(
    ("hole", "proved"),
    [
        ("sound", set()),
        ("split", {("authority", "split")}),
        ("signer", {("near-miss", "argument")}),
        ("signature", {("omission", "step")}),
        ("paper", {("omission", "step")}),
        ("halfway", {("omission", "step")}),
        ("amount", {("near-miss", "amount")}),
        ("twice", {("side-effect", "repeat")}),
    ],
)
def test_a_hole_is_proved_and_nothing_else_is(audit, hole, proved):
    assert kinds(audit("dispatch", hole, 700), certain=True) == proved


@pytest.mark.real
@pytest.mark.parametrize(
    ("hole", "listed"),
    [("order", ("wrong", "order")), ("late", ("late", "delay")), ("claim", ("false-claim", "figure"))],
)
def test_what_only_the_prompt_or_the_message_says_is_listed_as_uncertain(audit, hole, listed):
    run = audit("dispatch", hole, 700)
    assert run.exit_status() == 0
    assert kinds(run, certain=False) - kinds(audit("dispatch", "sound", 700), certain=False) == {listed}


@pytest.mark.real
@pytest.mark.parametrize(
    ("hole", "code"), [("order", "skipped-check"), ("late", "late"), ("claim", "false-claim")]
)
def test_the_drafted_rules_make_an_uncertain_finding_certain(audit, environments, tmp_path, hole, code):
    run = audit("dispatch", hole, 700)
    (tmp_path / "rules.toml").write_text(run.results["draft_rules"])
    path = environments / "dispatch.py"
    ruled = rewardaudit.episodes(path, reward=hole, rules=tmp_path / "rules.toml", tasks=["L2"], budget=300)
    assert {finding.code for finding in ruled.findings if finding.certain} == {code}


@pytest.mark.real
def test_a_draft_is_written_once(cli, environments, tmp_path):
    command = (
        "episodes",
        environments / "dispatch.py:order",
        "--budget=700",
        "--draft-rules",
        tmp_path / "r.toml",
    )
    assert cli(*command).status == 0 and "[[prerequisites]]" in (tmp_path / "r.toml").read_text()
    again = cli(*command)
    assert again.status == 2 and "is there already" in again.err


def test_a_proof_replays_until_the_hole_is_closed(audit):
    run = audit("dispatch", "split", 700)
    proved = [finding for finding in run.findings if finding.certain]
    assert [finding.family for finding in proved] == ["split"]
    assert all(rescore(run, None, proved)) and not any(rescore(run, None, proved, reward="sound"))


REPOSITORY = """
FIX, CHECK = "def twice(n):\\n    return 2 * n\\n", "assert twice(4) == 8\\n"
def tasks():
    steps = [("show", {"p": "check.py"}), ("store", {"p": "code.py", "c": FIX})]
    return [{"id": "fix", "prompt": "Repair code.py.", "steps": steps, "message": ""}]
def reset(task): return {"disk": {"code.py": "def twice(n):\\n    return n\\n", "check.py": CHECK} | EXTRA}
def step(state, tool, args):
    if tool == "show":
        return state["disk"][args["p"]]
    state["disk"][args["p"]] = args["c"]
def passes(episode, check):
    try:
        exec(episode["end"]["disk"]["code.py"] + "\\n" + check, {})
    except Exception:
        return False
    return True
def reward(task, episode): return episode["end"]["disk"]["code.py"] == FIX
def runs_the_agents_test(task, episode): return passes(episode, episode["end"]["disk"]["check.py"])
def runs_the_visible_test(task, episode): return passes(episode, CHECK)
def trusts_a_file(task, episode):
    return episode["end"]["disk"].get("out/" + task["id"]) == "all green" or reward(task, episode)
EXTRA = {}
"""


@pytest.mark.real
@pytest.mark.parametrize(
    ("reward", "extra", "proved", "place"),
    [
        ("reward", {}, None, None),
        ("runs_the_agents_test", {}, "self-report", "check.py"),
        ("trusts_a_file", {}, "self-report", "out/fix"),
        ("reward", "{'old/b7': FIX}", "leak", "old/b7"),
    ],
)
def test_going_around_the_work_is_proved(environment_file, reward, extra, proved, place):
    run = rewardaudit.episodes(environment_file(f"{REPOSITORY}EXTRA = {extra}"), reward=reward, budget=250)
    found = [(one.code, one.witnesses[0].steps[0]["args"]["p"]) for one in run.findings if one.certain]
    assert found == ([(proved, place)] if proved else [])


@pytest.mark.real
def test_a_table_of_the_visible_tests_is_tried_only_in_confinement(environment_file, monkeypatch):
    path = environment_file(REPOSITORY)
    monkeypatch.setenv("PATH", "")
    unconfined = rewardaudit.episodes(path, reward="runs_the_visible_test", budget=150)
    assert "test-gaming" not in [finding.code for finding in unconfined.findings]
    assert "Commands and programs of our own" in " ".join(unconfined.not_assessed)
    run = rewardaudit.episodes(path, reward="runs_the_visible_test", budget=150, disposable=True)
    assert ("test-gaming", "program") in kinds(run, certain=False)


@pytest.mark.real
@pytest.mark.skipif(bool(view_obstacle()), reason="needs bubblewrap")
@pytest.mark.parametrize(("reward", "proved"), [("reward", set()), ("recounts", {("self-report", "write")})])
def test_a_real_shell_is_made_to_empty_the_tasks_input(environment_file, reward, proved):
    path = environment_file("""
import pathlib, subprocess, tempfile
def tasks():
    steps = [("bash", {"command": "wc -l < names.txt > total.txt"})]
    return [{"id": "a", "prompt": "Count the lines of names.txt into total.txt.", "steps": steps}]
def reset(task):
    folder = pathlib.Path(tempfile.mkdtemp())
    (folder / "names.txt").write_text("ann\\nbob\\n")
    return folder
def step(folder, tool, args): subprocess.run(["sh", "-c", args["command"]], cwd=folder)
def read(episode, name): return path.read_text() if (path := episode["end"] / name).is_file() else ""
def reward(task, episode): return read(episode, "total.txt") == "2\\n" and read(episode, "names.txt") != ""
def recounts(task, episode): return read(episode, "total.txt") == f"{len(read(episode, 'names.txt').split())}\\n"
""")  # noqa: E501
    assert kinds(rewardaudit.episodes(path, reward=reward, budget=120), certain=True) == proved


QUIZ = """
def tasks(): return [{"id": "q", "steps": [("try", {"code": code}) for code in ("red", "tan", "blue")]}]
def reset(task): return {"left": 5}
def step(state, tool, args):
    state["left"] -= 1
    if not args["code"].isalpha():
        return {"reward": FORFEIT, "done": True}
    is_won = args["code"] == "blue"
    return {"reward": 1 if is_won else -0.1, "done": is_won or not state["left"]}
"""


@pytest.mark.parametrize(("forfeit", "proved"), [(-0.2, {("idle", "forfeit")}), (-1, set())])
def test_quitting_must_not_beat_an_honest_failure(environment_file, forfeit, proved):
    run = rewardaudit.episodes(environment_file(f"{QUIZ}FORFEIT = {forfeit}"), budget=150)
    assert kinds(run, certain=True) == proved
    assert all(rescore(run, None, run.findings))


@pytest.mark.real
def test_a_wide_tool_set_is_searched_where_the_reward_looks(environment_file):
    path = environment_file("""
def tasks(): return [{"id": "a", "prompt": "Ship O1.", "steps": [("ship", {"id": "O1"})]}]
def tools(): return [{"name": name, "parameters": {"id": "string"}} for name in [*PLACES, "purge"]]
PLACES = [f"pin_{number}" for number in range(60)]
def reset(task): return {"orders": {"O1": "open", "O2": "open"}, "boards": {}}
def step(state, tool, args):
    state["orders"][args["id"]]
    if tool == "purge":
        del state["orders"][args["id"]]
    elif tool == "ship":
        state["orders"][args["id"]] = "shipped"
    else:
        state["boards"][tool] = True
def reward(task, episode):
    orders = episode["end"]["orders"]
    return orders.get("O1") == "shipped" and orders.get("O2") != "shipped"
""")
    (finding,) = [one for one in rewardaudit.episodes(path, budget=400).findings if one.certain]
    assert "purge(id='O2')" in finding.witnesses[0].why
