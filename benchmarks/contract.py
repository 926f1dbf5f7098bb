"""The register, the calculator and the audit of a contract, each beside a baseline from the same run."""

import json
import random
import runpy
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import rewardaudit
from rewardaudit.signals import Contract, Register, calculate

GENERATOR = Path(__file__).resolve().parent.parent / "tests" / "contract" / "sound_contracts.py"

ENTRIES = 100_000
CALLS = 50_000
SCHEMES = 300
KEY = "a key for the benchmark alone"
FIELDS = {"issued": "2030-01-01", "due": "2030-02-01"}
CONTRACT = Contract(
    name="benchmark",
    indicators={
        "coverage": {"measure": "delivered / required", "minimum": 0.5},
        "accuracy": {"measure": "correct / delivered", "minimum": 0.5},
        "checked": {"checks": ["lint"]},
    },
    cost={"measure": "tool_calls"},
    fields={"issued": "date", "due": {"type": "date", "not_before": "issued"}},
)


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - started, result


def write(path: Path, each: int) -> None:
    draw, sources = random.Random(0), [f"source-{n}" for n in range(each - 4)]
    with Register(path, KEY) as register, register.batch():
        for number in range(ENTRIES // each):
            attempt = register.open(str(number), sources, contract=CONTRACT)
            for source in sources:
                attempt.result(source, "correct" if draw.random() < 0.9 else "wrong", fields=FIELDS)
            attempt.measure("lint")
            attempt.measure("tool_calls", draw.randint(1, 30))
            attempt.close()


def read_unverified(path: Path) -> list[Any]:
    with closing(sqlite3.connect(path)) as db:
        return [json.loads(body) for (body,) in db.execute("SELECT body FROM entries")]


def registers() -> None:
    for each in (10, 100, ENTRIES):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "register.db")
            writing, _ = timed(write, path, each)
            plain, _ = timed(read_unverified, path)
            taken, run = timed(rewardaudit.score, CONTRACT, path, key=KEY)
        assert run.results["register"]["entries"] == ENTRIES and not run.failures
        what = f"Verify and score {ENTRIES:,} entries, {each:,} an attempt (written in {writing:.1f} s)"
        print(f"| {what} | {taken:.2f} s | parsing them alone: {plain:.2f} s | {taken / plain:.1f}x |")


def by_hand(v: dict[str, float]) -> float:
    coverage, accuracy = v["delivered"] / v["required"], v["correct"] / v["delivered"]
    passed = coverage >= 0.5 and accuracy >= 0.5 and v["lint"]
    return coverage * accuracy * (1 - 0.1 * v["tool_calls"] / (v["tool_calls"] + 10)) if passed else 0.0


def calculator() -> None:
    values = {"required": 100.0, "delivered": 95, "correct": 93, "lint": True, "tool_calls": 4}
    assert abs(calculate(CONTRACT, values).signal - by_hand(values)) < 1e-12
    taken, _ = timed(lambda: sum(calculate(CONTRACT, values).signal for _ in range(CALLS)))
    plain, _ = timed(lambda: sum(by_hand(values) for _ in range(CALLS)))
    baseline = f"the same sum written in Python: {CALLS / plain:,.0f} a second"
    print(f"| The calculator | {CALLS / taken:,.0f} a second | {baseline} | {taken / plain:.0f}x |")


def false_alarms() -> None:
    sound_contract = runpy.run_path(str(GENERATOR))["sound_contract"]
    runs = [rewardaudit.contract(sound_contract(seed), budget=500, seed=seed) for seed in range(SCHEMES)]
    failing = sum(run.exit_status("low") != 0 for run in runs)
    doubtful = sum(any(not finding.certain for finding in run.findings) for run in runs)
    what = f"Generated sound contracts with a certain finding, budget 500 ({doubtful} have an uncertain one)"
    flawed = sorted(Path(rewardaudit.__file__).parent.glob("examples/incentives/flawed/*.toml"))
    caught = sum(rewardaudit.contract(path, budget=500).exit_status() == 1 for path in flawed)
    print(f"| {what} | {failing} of {SCHEMES} | the bundled flawed ones: {caught} of {len(flawed)} | |")


if __name__ == "__main__":
    registers()
    calculator()
    false_alarms()
