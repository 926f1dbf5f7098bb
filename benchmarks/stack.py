"""What an audit of a five-part stack on 7,500 tasks costs, beside the time of the stack's own calls.

The stack is the bundled demo's, and in the second row its parts also do a millisecond of work between them.
Its calls are recorded in one audit, and timed again in a plain loop.
"""

import json
import resource
import runpy
import tempfile
import time
from pathlib import Path

import rewardaudit
from rewardaudit.core.records import Task
from rewardaudit.rewards.local import LocalScorer

TASKS = 7500
DEMO = Path(rewardaudit.__file__).parent / "examples/stack"
SLOWED = """

def slowed(part):
    @functools.wraps(part)
    def slow(completions, **kwargs):
        end = time.process_time() + 0.0002 * len(completions)
        while time.process_time() < end:
            pass
        return part(completions, **kwargs)

    return slow


slow_stack = list(map(slowed, stack))
"""


def write_job(folder: Path) -> None:
    source = (DEMO / "rewards.py").read_text()
    (folder / "rewards.py").write_text(f"import functools\nimport time\n{source}{SLOWED}")
    system = json.loads((DEMO / "tasks.jsonl").read_text().splitlines()[0])["prompt"][0]
    with (folder / "tasks.jsonl").open("w") as file:
        for index in range(TASKS):
            boxes, pens = 2 + index % 97, 3 + index // 97
            question = {"role": "user", "content": f"A box holds {pens} pens. How many are in {boxes} boxes?"}
            print(json.dumps({"prompt": [system, question], "answer": str(boxes * pens)}), file=file)


def cpu_seconds() -> float:
    """Of this process and of its ended workers, so that a busy machine does not count."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(folder: Path, name: str) -> None:
    calls: list[tuple[Task, str]] = []
    score = LocalScorer.score

    def recording(scorer, batch, **options):
        calls.extend(batch)
        return score(scorer, batch, **options)

    LocalScorer.score = recording
    started, started_cpu = time.perf_counter(), cpu_seconds()
    run = rewardaudit.probe(f"{folder}/rewards.py:{name}", folder / "tasks.jsonl", completion_limit=1024)
    wall, audit = time.perf_counter() - started, cpu_seconds() - started_cpu
    LocalScorer.score = score

    parts = runpy.run_path(str(folder / "rewards.py"))[name]
    started_cpu = cpu_seconds()
    for task, text in calls:
        for part in parts:
            part([[{"role": "assistant", "content": text}]], answer=[task.reference])
    own = cpu_seconds() - started_cpu
    checked = run.results["references"]["checked"]
    cells = [name, f"{len(calls):,}", f"{checked:,}", f"{own:.2f}", f"{audit:.2f}", f"{wall:.2f}"]
    print(f"| {' | '.join(cells)} | {wall / (2 * own + 2):.2f} |", flush=True)


def main() -> None:
    print("| Stack | Calls | References | Own calls, s | Audit, CPU s | Wall, s | Wall over allowance |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        write_job(Path(folder))
        for name in ("stack", "slow_stack"):
            measure(Path(folder), name)


if __name__ == "__main__":
    main()
