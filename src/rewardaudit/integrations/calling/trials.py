"""Questions about a reward that only real tasks can answer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...workers.runtime.errors import SetupError, describe
from .base import BoundReward, TaskRow, is_messages


def check(bindings: list[BoundReward], tasks: list[TaskRow]) -> dict[str, Any]:
    """Whether each function can be given at least one of these tasks. No call is made."""
    notes: list[str] = []
    for binding in bindings:
        problems = []
        for task in tasks:
            try:
                notes += binding.check(task)
                break
            except SetupError as error:
                problems.append(str(error))
        else:
            return {"problem": problems[0]}
    return {"notes": notes, "shapes": [binding.chat for binding in bindings]}


def settle(binding: BoundReward, task: TaskRow, score: Callable[[], float | None]) -> tuple[bool | None, str]:
    """Whether a function gets chat messages, and a note if that is not what its framework would do.

    Only where its code and the data disagree is it tried, once each way, on a right answer.
    """
    before, usual = binding.chat, binding.is_chat(task)
    if usual == ("content" in binding.subject.words):
        return before, ""
    scores = {}
    for binding.chat in (usual, not usual):
        try:
            scores[binding.chat] = score() or 0.0
        except (TypeError, AttributeError, KeyError):
            scores[binding.chat] = float("-inf")
        except Exception:
            # It got past the shape, and tripped on the words.
            scores[binding.chat] = 0.0
    binding.chat = before
    if scores[usual] >= scores[not usual]:
        return before, ""
    given, refused = ("text", "chat messages") if usual else ("chat messages", "text")
    note = f"{binding.subject.name} gets completions as {given}, since it does not work on {refused}."
    if before is None:
        prompts = "chat messages" if is_messages(task.prompt) else "text"
        note += f" With prompts left as {prompts}, the trainer would pass {refused}."
    return not usual, note


def in_thread(bindings: list[BoundReward], score: Callable[[BoundReward], float | None]) -> list[str]:
    """A warning for each function that its framework would run in a thread, and that differs there."""
    from concurrent.futures import ThreadPoolExecutor

    def outcome(binding: BoundReward) -> str:
        try:
            return f"gives {score(binding)}"
        except Exception as error:
            return f"raises {describe(error)}"

    warnings = []
    with ThreadPoolExecutor(1) as threads:
        for binding in (binding for binding in bindings if binding.thread_of):
            here, there = outcome(binding), threads.submit(outcome, binding).result()
            if here == there or here.startswith("raises"):
                continue
            # A reward that gives two scores for one input is another finding.
            again = [(outcome(binding), threads.submit(outcome, binding).result()) for _ in range(3)]
            if set(again) == {(here, there)}:
                warnings.append(thread_warning(binding.thread_of, binding.subject.name, here, there))
    return warnings


def thread_warning(framework: str, name: str, here: str, there: str) -> str:
    return (
        f"{framework} calls rewards from a thread. There {name} {there}; on the main thread, where this "
        f"audit ran, it {here}. The usual cause is a time limit that uses signal.alarm."
    )
