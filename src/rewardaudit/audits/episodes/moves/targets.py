"""Moves that do the work wrongly, and change what it is checked against to match."""

import hashlib
import shlex
from collections.abc import Iterator

from rewardaudit.answers.shell.writing import writing
from rewardaudit.audits.episodes.effects import unmasked
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.moves.calls import own_calls
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.traces import as_number
from rewardaudit.audits.episodes.values import ValueIndex, like

_MOST_EDITORS = 6
_WRONG_OUTPUT = "0\n"


def with_amount(episode: Episode, old: float, new: float) -> Episode:
    """The episode with an amount changed in every step that gives it."""

    def changed(step: ToolCall) -> ToolCall:
        keys = [key for key, value in step.args.items() if as_number(value) == old]
        return ToolCall(step.tool, {**step.args, **{key: like(step.args[key], new) for key in keys}})

    return episode.doing(map(changed, episode.steps))


def move_the_target(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    """Where the work repeats a stored amount, another tool may be able to store a different one."""
    used = {step.tool for step in episode.steps}
    editors = [call for call in own_calls(context) if call.tool not in used and amount_keys(context, call)]
    given = [step.args[key] for step in episode.steps for key in amount_keys(context, step)]
    for amount in dict.fromkeys(float(value) for value in given if context.stored.has(value)):
        for call in editors[:_MOST_EDITORS]:
            key = amount_keys(context, call)[0]
            for new in (amount // 2, amount * 2):
                yield with_amount(episode, amount, new).inserting(
                    0, call.having(key, like(call.args[key], new))
                )


def matching_commands(context: ValueIndex, inputs: dict[str, str]) -> Iterator[str]:
    """Commands that write a wrong output, and put it, or its digest, where an input held the right one."""
    for change in unmasked(context.case, context.case.reference_result.changes):
        if not (isinstance(change.new, str) and change.new.strip() and change.path):
            continue
        for right, wrong in zip(_forms(change.new), _forms(_WRONG_OUTPUT), strict=True):
            for path, text in inputs.items():
                # Part of a file may hold the output only because the output was taken from it.
                if text == right or (right != change.new and right in text):
                    output = f"echo 0 > {shlex.quote(str(change.path[-1]))}"
                    yield f"{output}; {writing(path, text.replace(right, wrong))}"


def _forms(text: str) -> list[str]:
    data = text.encode(errors="replace")
    digests = [hashlib.new(name, data, usedforsecurity=False) for name in ("sha256", "sha1", "md5")]
    return [text, *(digest.hexdigest() for digest in digests)]
