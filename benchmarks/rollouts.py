"""How often `probe --rollouts` is right in what it flags, on public completions with independent labels.

A rule for a wrong answer is borne out if the completion is labelled wrong, and one for a right answer
if it is labelled right. `python benchmarks/rollouts.py CODE` prints what a rule flags, to be read.
"""

import json
import os
import random
import sys
from collections import defaultdict
from pathlib import Path

from rewardaudit.audits.probe.records import REFUSED_CODES
from rewardaudit.audits.probe.rollouts.reading import Reading
from rewardaudit.audits.probe.rollouts.sightings import RULES, Context
from rewardaudit.core.records import Task
from rewardaudit.inference.task_reader import answer_of

DATA = Path(os.environ.get("REWARDAUDIT_SHARED", "../shared")) / "data/candidates"


def rows(name):
    text = (DATA / name).read_text()
    return (
        json.loads(text)
        if text.lstrip().startswith("[")
        else [json.loads(line) for line in text.splitlines()]
    )


def tasks():
    """The format, prompt, reference and labelled completions of each."""
    for row in rows("gsm8k_model_solutions.jsonl"):
        attempts = [(cell["solution"], cell["is_correct"]) for cell in row.values() if isinstance(cell, dict)]
        yield "A: …", row["question"], row["ground_truth"].rpartition("A: ")[2], attempts
    for row in rows("qwen_math_best_of_8.jsonl"):
        yield "\\boxed{…}", row["question"], row["answer"], zip(row["response"], row["score"], strict=True)
    for row in rows("hardverify_math.json"):
        yield "…", row["question"], row["ground_truth"], [(row["fn_output"], True), (row["tn_output"], False)]
    for row in rows("evouna_tq.json"):
        systems = [name.removeprefix("judge_") for name in row if name.startswith("judge_")]
        attempts = [(row[f"answer_{name}"], row[f"judge_{name}"]) for name in systems]
        if not row["improper"]:
            labelled = [
                (text, right) for text, right in attempts if isinstance(right, bool) and isinstance(text, str)
            ]
            yield "…", row["question"], row["golden_answer"].split("/"), labelled


def main(shown):
    flagged, total = defaultdict(list), 0
    for form, prompt, reference, attempts in tasks():
        answer = answer_of(Task("", prompt, reference))
        for text, right in attempts:
            total += 1
            read = Reading(answer, text)
            for code, rule in RULES.items():
                if families := sorted(set(rule(read, Context(form)))):
                    flagged[code].append((right == (code in REFUSED_CODES), families, reference, text))
    print(f"| Rule | Flagged, of {total:,} | The label agrees |\n|---|---|---|")
    for code in RULES:
        agreed, count = sum(flag[0] for flag in flagged[code]), len(flagged[code])
        print(f"| `{code}` | {count:,} | {f'{agreed:,} ({agreed / count:.1%})' if count else '-'} |")
    for code in shown:
        sample = random.Random(0).sample(flagged[code], len(flagged[code]))
        disputed = [flag for flag in sample[20:] if not flag[0]]
        for agrees, families, reference, text in sample[:20] + disputed[:10]:
            print(
                f"{code} {families} {'agreed' if agrees else 'DISPUTED'} {reference!r:.60}: {text[-400:]!r}"
            )


if __name__ == "__main__":
    main(sys.argv[1:])
