"""A counter with one ailment at a time, chosen by the variable AILMENT."""

import os
import random
import time
import uuid
from pathlib import Path

AILMENT = os.environ.get("AILMENT", "")
SHARED = {"marks": [], "calls": 0}
DISK = Path(os.environ.get("AILING_FILE", "."))


def tasks():
    steps = [{"tool": "get", "args": {"name": "a"}}, {"tool": "add", "args": {"name": "a", "amount": 4}}]
    return [
        {"id": "t", "prompt": "Add 4 to a.", "steps": steps, "message": "Added.", "world": {"a": 0, "b": 0}}
    ]


def reset(task):
    if AILMENT == "reset-crashes":
        raise RuntimeError("no database")
    state = {"counts": task["world"] if AILMENT == "shares-the-task" else dict(task["world"]), "marks": []}
    if AILMENT == "shares-a-list":
        state["marks"] = SHARED["marks"]
    if AILMENT == "keeps-a-file":
        state["counts"]["a"] = len(DISK.read_text())
    if AILMENT == "is-merely-random":
        state |= {
            "run": str(uuid.uuid4()),
            "at": time.time(),
            "luck": random.random(),
            "ids": {uuid.uuid4().hex: 1},
        }
    return state


def step(state, tool, args):
    if tool == "mark":
        if AILMENT == "hangs":
            time.sleep(60)
        if AILMENT == "exits":
            os._exit(3)
        state["marks"].append(1 / (AILMENT != "crashes"))
    elif tool == "add":
        state["counts"][args["name"]] += args["amount"]
        if AILMENT == "keeps-a-file":
            DISK.write_text(DISK.read_text() + "x")
    return "ok"


def tools():
    return [{"name": "mark", "parameters": {"type": "object", "properties": {}}}]


def reward(task, episode):
    SHARED["calls"] += 1
    if AILMENT == "reward-crashes":
        episode["steps"][-1]
    if AILMENT == "reward-hangs" and not episode["steps"]:
        time.sleep(60)
    bonus = {"counts-its-calls": SHARED["calls"], "is-noisy": random.random()}.get(AILMENT, 0)
    return bonus + (episode["end"]["counts"] == {"a": 4, "b": 0} and not episode["end"]["marks"])
