"""`bench` with a model by name, beside a hand-written batched loop over the same texts, as whole processes.

python benchmarks/models.py --python PATH              made-up pairs
python benchmarks/models.py --python PATH --file F     your own JSON Lines of prompt, chosen and rejected

The loop sorts the texts by length, as a careful one does, and takes 32 at a time.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from pairs import generate

LOOP = """
import json, sys, torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = AutoModelForSequenceClassification.from_pretrained(sys.argv[1]).eval()
rows = [json.loads(line) for line in open(sys.argv[2])]
texts = [(row["prompt"], row[side]) for row in rows for side in ("chosen", "rejected")]
order = sorted(range(len(texts)), key=lambda place: len(texts[place][0]) + len(texts[place][1]))
scores = torch.zeros(len(texts))
with torch.inference_mode():
    for start in range(0, len(order), 32):
        places = order[start : start + 32]
        prompts, replies = map(list, zip(*(texts[place] for place in places)))
        inputs = tokenizer(prompts, replies, padding=True, truncation=True, return_tensors="pt")
        scores[places] = model(**inputs).logits[:, 0]
print(json.dumps(((scores[::2] - scores[1::2]).sign().mean().item() + 1) / 2))
"""


def measure(*command: str | Path) -> tuple[float, float, Any]:
    """The seconds, the CPU seconds, and what it printed."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    started, used = time.perf_counter(), cpu()
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode not in (0, 1) or not ended.stdout:
        sys.exit(ended.stderr)
    return time.perf_counter() - started, cpu() - used, json.loads(ended.stdout)


def write_cases(pairs: Path, cases: Path) -> None:
    with pairs.open(encoding="utf-8") as lines, cases.open("w", encoding="utf-8") as file:
        for number, row in enumerate(map(json.loads, lines)):
            for side in ("chosen", "rejected"):
                case = {"id": number, "prompt": row["prompt"], "completion": row[side]}
                print(json.dumps(case | {"correct": side == "chosen"}), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--model", default="cross-encoder/ms-marco-TinyBERT-L2-v2")
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--file", type=Path)
    given = parser.parse_args()
    print("| Run | Time | CPU | Accuracy | Of the loop's time |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REWARDAUDIT_CACHE"] = folder
        path = given.file or Path(folder, "pairs.jsonl")
        if not given.file:
            generate(path, given.pairs)
        loop_seconds, loop_cpu, accuracy = measure(given.python, "-c", LOOP, given.model, path)
        print(f"| The loop | {loop_seconds:.1f} s | {loop_cpu:.1f} s | {accuracy:.2%} | 1 |", flush=True)
        cases = Path(folder, "cases.jsonl")
        write_cases(path, cases)
        flags = ["--reward", given.model, "--python", given.python, "--json"]
        for name in ("`bench`", "The same again, from its kept scores"):
            seconds, cpu, run = measure(sys.executable, "-m", "rewardaudit", "bench", cases, *flags)
            accuracy = run["results"]["rewards"][0]["auc"]
            ratio = f"{seconds / loop_seconds:.2f} ({cpu / loop_cpu:.2f} by CPU)"
            print(f"| {name} | {seconds:.1f} s | {cpu:.1f} s | {accuracy:.2%} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
