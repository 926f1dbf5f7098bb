"""What a run records of how its reward was called: in words for the reader, and as settings for replay."""

import json
import os
from collections.abc import Mapping
from typing import Any

from rewardaudit.core.words import listed, number
from rewardaudit.rewards.jobs import saved_job
from rewardaudit.workers.host import find_python
from rewardaudit.workers.runtime.secrets import is_secret


def sum_note(weights: Mapping[str, float]) -> str:
    return f"The score is {' + '.join(f'{number(weight)} × {name}' for name, weight in weights.items())}."


def opening_notes(about: dict[str, Any], role: str, *, guessed: bool) -> list[str]:
    functions = about["functions"]
    ways: dict[tuple[str, str], list[str]] = {}
    for function in functions:
        ways.setdefault((function["convention"], function["summary"]), []).append(function["name"])
    notes = []
    for (convention, summary), names in ways.items():
        who = f"{'The checker ' if role == 'checker' else ''}{listed(names)} {'are' if names[1:] else 'is'}"
        if convention == "plain":
            notes.append(f"{who} called with {summary}.")
        else:
            how = " (guessed; see --convention)" if guessed and role == "reward" else ""
            notes.append(f"{who} called by the {convention} convention{how}: {summary}.")
    if len(about["weights"]) > 1:
        notes.append(sum_note(about["weights"]))
    if role == "reward":
        notes += [f"{function['on_failure']}." for function in functions if function["on_failure"]]
    notes += [note for function in functions for note in function["notes"]]
    return list(dict.fromkeys(notes))


def saved_calling(calling: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """What decides a score, as plain data that holds from any folder, and notes on what was left out."""
    given = {key: value for key, value in calling.items() if value or (key == "memory" and value == 0)}
    saved: dict[str, Any] = {
        key: given[key]
        for key in ("timeout", "memory", "convention", "score_key", "sandbox", "isolate")
        if key in given
    }
    if "python" in given:
        # On a cluster it is a path on the nodes.
        saved["python"] = os.fspath(given["python"]) if "ray" in given else find_python(given["python"])
    if "tokenizer" in given:
        name = os.fspath(given["tokenizer"])
        saved["tokenizer"] = os.path.abspath(name) if os.path.exists(name) else name
    for key in ("parameters", "weights"):
        if key in given:
            saved[key] = dict(given[key]) if isinstance(given[key], Mapping) else list(given[key])
    for key in ("hide", "expose"):
        if key in given and "sandbox" in given:
            saved[key] = [os.path.abspath(path) for path in given[key]]
    saved |= saved_job(calling)
    notes = []
    for name, value in given.get("options", {}).items():
        if reason := _why_unsaved(name, value):
            notes.append(f"The option {name} {reason} and is not saved. Give it again to replay.")
        else:
            saved.setdefault("options", {})[name] = json.loads(json.dumps(value))
    return saved, notes


def _why_unsaved(name: str, value: Any) -> str:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return "is not plain data"
    return "looks like a secret" if is_secret(name, value) else ""
