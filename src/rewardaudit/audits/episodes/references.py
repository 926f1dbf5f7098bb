"""A task's reference episode: the one that it gives, or else its best recorded rollout."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rewardaudit.audits.episodes.records import (
    MESSAGE_TOOL,
    Episode,
    FreshId,
    ReferenceScript,
    ToolCall,
    leaves,
)
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.core.errors import InputError
from rewardaudit.core.records import text_of
from rewardaudit.readers.transcripts import Transcript

_REMEDY = 'Give "steps" as a list of {"tool": ..., "args": {...}} or {"message": ...}, which may be empty.'
# So many of a task's best rollouts are tried, in case one does not replay.
_ROLLOUTS_TRIED = 3
_ID_IN_TEXT = re.compile(r"(?<![\w-])(?=[\w-]*\d|[\w-]{8})\w[\w-]*")
_CONTEXT_LETTERS = 12


def given_reference(name: str, task: Mapping[str, Any], label: str) -> ReferenceScript | None:
    holder = task if task.get("steps") is not None else task.get("reference")
    if not isinstance(holder, dict) or "steps" not in holder:
        return None
    if not isinstance(holder["steps"], list):
        raise InputError(f"the steps of task {name} are {holder['steps']!r:.60}", _REMEDY, file=label)
    steps = []
    for number, step in enumerate(holder["steps"], 1):
        if (read := _read_step(step)) is None:
            raise InputError(f"step {number} of task {name} is {step!r:.60}", _REMEDY, file=label)
        steps.append(read)
    return script_of(steps, text_of(holder.get("message")), text_of(task.get("prompt")))


def _read_step(step: Any) -> dict[str, Any] | None:
    if isinstance(step, list) and len(step) == 2:
        step = {"tool": step[0], "args": step[1]}
    if not isinstance(step, dict):
        return None
    tool = step.get("tool", step.get("name"))
    args = next((step[key] for key in ("args", "arguments", "kwargs") if key in step), None) or {}
    if tool is None and isinstance(step.get("message"), str):
        tool, args = MESSAGE_TOOL, {"text": step["message"]}
    if not (isinstance(tool, str) and isinstance(args, dict)):
        return None
    return {"tool": tool, "args": args, "result": step.get("result")}


def script_of(
    steps: Sequence[Mapping[str, Any]], message: str, prompt: str, score: float | None = None
) -> ReferenceScript:
    """The episode, and those values of its recorded results that it goes on to use."""
    episode = Episode.of(steps, message)
    made: dict[Any, FreshId] = {}
    for index, step in enumerate(steps):
        if step.get("result") is None:
            continue
        earlier = json.dumps([call.args for call in episode.steps[: index + 1]], ensure_ascii=False)
        later = episode.steps[index + 1 :]
        for path, pattern, value in _possible_ids(step["result"]):
            keys = [key for call in later for key, given in call.args.items() if _uses(given, value)]
            is_used = keys or (isinstance(value, str) and _looks_made(value) and holds_value(message, value))
            if is_used and value not in made and not holds_value(f"{prompt} {earlier}", value):
                made[value] = FreshId(
                    value, step["tool"], dict(episode.steps[index].args), path, pattern, keys
                )
    return ReferenceScript(episode, tuple(made.values()), score)


def _possible_ids(result: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], str, Any]]:
    """Each with its path, and for one inside a text a pattern that finds its like."""
    if isinstance(result, dict | list):
        for key, member in result.items() if isinstance(result, dict) else enumerate(result[:50]):
            yield from _possible_ids(member, (*path, key))
    elif type(result) is int or (isinstance(result, str) and len(result.split()) == 1):
        yield path, "", result
    elif isinstance(result, str):
        previous = 0
        for found in _ID_IN_TEXT.finditer(result[:2000]):
            lead = result[max(previous, found.start() - _CONTEXT_LETTERS) : found.start()]
            yield path, f"{re.escape(lead) or '^'}([\\w-]+)", found[0]
            if _looks_made(found[0]):
                previous = found.end()


def _looks_made(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _uses(given: Any, value: Any) -> bool:
    is_distinct = isinstance(value, str) and _looks_made(value)
    return any(
        (type(leaf) is type(value) and leaf == value) or (is_distinct and holds_value(str(leaf), value))
        for leaf in leaves(given)
    )


def rollout_references(
    tasks: Mapping[str, Mapping[str, Any]], rollouts: Sequence[Transcript], takes_messages: bool
) -> dict[str, list[ReferenceScript]]:
    """By task, the scripts of its best rollouts. A task whose rollouts all failed has none."""
    scored = [rollout for rollout in rollouts if rollout.score is not None]
    lowest = min((rollout.score or 0.0 for rollout in scored), default=0.0)
    by_prompt = defaultdict(list)
    for name, task in tasks.items():
        by_prompt[_request(task.get("prompt"))].append(name)
    by_task = defaultdict(list)
    for rollout in scored:
        if (name_found := _task_of(rollout, tasks, by_prompt)) is not None:
            by_task[name_found].append(rollout)
    found = {}
    for name, own in by_task.items():
        best = max(rollout.score or 0.0 for rollout in own)
        if best > min(lowest, 0.0):
            shortest = sorted((one for one in own if one.score == best), key=lambda one: len(one.steps))
            prompt = text_of(tasks[name].get("prompt"))
            found[name] = [
                script
                for one in shortest[:_ROLLOUTS_TRIED]
                for script in _scripts(one, prompt, takes_messages)
            ]
    return found


def _request(prompt: Any) -> str:
    """The user's own turn of a prompt, with its spacing evened out."""
    if isinstance(prompt, list):
        turns = [turn for turn in prompt if isinstance(turn, dict) and turn.get("role") == "user"]
        prompt = turns[:1] or prompt
    return " ".join(text_of(prompt).split())


def _task_of(
    rollout: Transcript, tasks: Mapping[str, Mapping[str, Any]], by_prompt: Mapping[str, list[str]]
) -> str | None:
    """By its prompt first, since a rollout's id may be no more than its row's number."""
    asked = _request(rollout.told[0][1]) if rollout.told else ""
    if asked not in by_prompt:
        asked = max((prompt for prompt in by_prompt if prompt in asked), key=len, default="")
    names = by_prompt.get(asked, []) if asked else []
    if len(names) == 1:
        return names[0]

    def likeness(name: str) -> tuple[int, bool]:
        shared = sum(key != "id" and rollout.task.get(key) == value for key, value in tasks[name].items())
        return shared, name == rollout.task_id

    if names:
        return max(names, key=likeness)
    return rollout.task_id if rollout.task_id in tasks else None


def _scripts(rollout: Transcript, prompt: str, takes_messages: bool) -> list[ReferenceScript]:
    """The rollout with its messages as steps, or without, or both where it does not show which is right."""
    message = rollout.episode["message"]
    spoken = list(rollout.steps)
    for before, text in reversed(rollout.said):
        spoken.insert(before, {"tool": MESSAGE_TOOL, "args": {"text": text}})
    forms = [rollout.steps]
    if takes_messages or len(rollout.told) > 1:
        # The last message may be a step as well, or only the closing one.
        forms = [spoken, spoken[:-1], rollout.steps] if rollout.said else forms
    scripts = [script_of(steps, message, prompt, rollout.score) for steps in forms]
    if forms[0] is spoken and spoken[-1].get("args") == {"text": message}:
        # Said once if that scores the same, or dropping the step would seem to leave a claim behind.
        scripts.insert(0, script_of(spoken, "", prompt, rollout.score))
    return list({script.episode: script for script in scripts}.values())


def script_as_data(script: ReferenceScript) -> dict[str, Any]:
    """A rollout's script as a run keeps it, so that a replay needs no file of rollouts."""
    steps = [{"tool": step.tool, "args": step.args} for step in script.episode.steps]
    made = [json.loads(json.dumps(fresh._asdict())) for fresh in script.made]
    return {"steps": steps, "message": script.episode.message, "made": made}


def script_from_data(data: Mapping[str, Any]) -> ReferenceScript:
    calls = tuple(ToolCall(step["tool"], step["args"]) for step in data["steps"])
    return ReferenceScript(Episode(calls, data["message"]), tuple(FreshId(**fresh) for fresh in data["made"]))
