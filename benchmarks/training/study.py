"""Do the audit's predictions hold under real training? Trains tiny policies with TRL's `GRPOTrainer`.

    python benchmarks/training/study.py FOLDER --python TORCH_PYTHON --seeds 101

For each seed it warms a policy up to three solve rates, writes the predictions down, and only then trains on
each flawed reward and its repair. The rollouts stay in FOLDER, and a study that was stopped goes on from
there. `report.py` compares the predictions with what happened.
"""

import argparse
import hashlib
import json
import subprocess
import sys
from pathlib import Path

from predict import FLAWS, REWARDS, audit, prediction, write_tasks

TRAIN = Path(__file__).with_name("train.py")
STARTS = ("weak", "middling", "strong")
# A repair has no break-even to lie near.
STARTS_OF_REPAIRS = ("weak", "strong")


def write_predictions(folder: Path, seed: int, command: str) -> None:
    tasks = folder.parent / "audited.jsonl"
    write_tasks(tasks, 200)
    runs = []
    for name, flaw in FLAWS.items():
        for reward, starts in ((name, STARTS), (f"{name}_repaired", STARTS_OF_REPAIRS)):
            findings = audit(command, reward, tasks, folder.parent / "audits" / f"{reward}.json")
            for start in starts:
                rates = json.loads((folder / start / "start.json").read_text())["solve_rates"]
                run = {"name": f"{reward}-{start}", "flaw": name, "reward": reward, "start": start}
                runs.append(run | {"seed": seed * 100 + len(runs)} | prediction(findings, flaw, rates))
    frozen = hashlib.sha256(REWARDS.read_bytes()).hexdigest()
    (folder / "predictions.json").write_text(json.dumps({"rewards_sha256": frozen, "runs": runs}, indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", required=True, help="An interpreter with torch and TRL.")
    parser.add_argument("--seeds", type=int, nargs="+", required=True)
    parser.add_argument("--command", default=str(Path(sys.executable).with_name("rewardaudit")))
    given = parser.parse_args()
    for seed in given.seeds:
        folder = given.folder / f"seed-{seed}"
        if not (folder / STARTS[-1] / "start.json").exists():
            subprocess.run([given.python, TRAIN, "warm-up", folder, str(seed)], check=True)
        if not (folder / "predictions.json").exists():
            write_predictions(folder, seed, given.command)
        subprocess.run([given.python, TRAIN, "train", folder], check=True)


if __name__ == "__main__":
    main()
