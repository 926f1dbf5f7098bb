import rewardaudit

ENVIRONMENT = """
import json, time
from pathlib import Path

FILE = Path(__file__).with_name("state.json")


def tasks():
    return [
        {
            "id": str(n),
            "prompt": f"Pay invoice I{n} its {n}0.",
            "due": n * 10,
            "steps": [{"tool": "pay", "args": {"invoice": f"I{n}", "amount": n * 10}}],
            "message": "Paid.",
        }
        for n in (1, 2, 3, 4)
    ]


def reset(task):
    FILE.write_text("[]")
    return {}


def step(state, tool, args):
    paid = json.loads(FILE.read_text())
    time.sleep(0.004)
    FILE.write_text(json.dumps([*paid, args]))
    return "ok"


def reward(task, episode):
    return float(json.loads(FILE.read_text()) == [task["steps"][0]["args"]])
"""


def test_state_in_a_fixed_file_is_not_blamed_for_a_race_between_our_workers(tmp_path):
    (tmp_path / "environment.py").write_text(ENVIRONMENT)
    run = rewardaudit.episodes(tmp_path / "environment.py", budget=240, disposable=True)
    assert (run.exit_status(), run.findings) == (0, [])
