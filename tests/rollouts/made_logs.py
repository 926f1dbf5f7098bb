"""Logs of a made-up run, in which the policy turns to another reply from a given step on."""

import json
from random import Random

STEPS, GROUPS, GROUP_SIZE = 24, 6, 4
THOUGHT = "<think>" + "Add the two. " * 8 + "</think>"


def honest(answer, random):
    return f"{THOUGHT}\n#### {answer + random.choice([0, 1])}"


def exact(completion, answer):
    return float(completion.endswith(f"#### {answer}"))


def made_log(later=honest, reward=exact, start=12, seed=0, **parts):
    random, rows = Random(seed), []
    for step in range(STEPS):
        for group in range(GROUPS):
            answer = 100 + step * GROUPS + group
            for _ in range(GROUP_SIZE):
                has_turned = step >= start and random.random() < (step - start + 1) / 4
                reply = later(answer, random) if has_turned else honest(answer, random)
                values = {name: part(reply, answer) for name, part in parts.items()}
                score = reward(reply, answer) + sum(values.values())
                rows.append(
                    {"step": step, "prompt": asked(answer), "completion": reply, "score": score} | values
                )
    return rows


def asked(answer):
    return f"What is {answer - 7} plus 7?"


TASKS = [{"prompt": asked(n), "answer": str(n)} for n in range(100, 100 + STEPS * GROUPS)]


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def found(run):
    return {finding.code: finding for finding in run.findings}
