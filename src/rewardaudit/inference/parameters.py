"""What a parameter's name says that it is for.

This runs in the reward's own interpreter, so it keeps to the standard library of Python 3.9.
"""

# ruff: noqa: SIM905
from __future__ import annotations

from enum import Enum


class ParameterRole(Enum):
    COMPLETION = "completion"
    REFERENCE = "reference"
    # The model's answer or the right one: the name alone does not say.
    EITHER = "either"
    PROMPT = "prompt"
    ROW = "row"
    EXTRAS = "extras"
    UNKNOWN = "unknown"


# Each list runs from the surest name to the least sure.
_SURE_COMPLETION = """completion solution_str response candidate prediction pred predict predict_str predicted
    generation generated attempt submission reply guess hypothesis""".split()
_SURE_REFERENCE = "reference ground_truth groundtruth gt gold golden expected ref truth target y_true".split()
COMPLETION = [*_SURE_COMPLETION, "hyp", "actual", "y_pred", "output", "text", "content", "code", "program"]
REFERENCE = [*_SURE_REFERENCE, "label", "final_answer", "aliases"]
EITHER = ["answer", "solution", "ans", "sol"]
PROMPT = ["prompt", "question", "query", "problem", "instruction", "input"]
# What batched rewards call the list that TRL calls `completions`.
COMPLETION_LISTS = ("completions", "responses", "predictions", "candidates", "generations")
# The keys under which a reward with `**kwargs` looks for the reference.
REFERENCE_KEYWORDS = {"reference", "ground_truth", "answer", "target", "solution"}
# How the name of a function starts when it builds the reward.
FACTORY_PREFIXES = ("make_", "create_", "build_")

_NAMES = {
    ParameterRole.COMPLETION: COMPLETION,
    ParameterRole.REFERENCE: REFERENCE,
    ParameterRole.EITHER: EITHER,
    ParameterRole.PROMPT: PROMPT,
    ParameterRole.ROW: ["task", "row", "item", "example", "sample", "entry", "doc", "record", "data"],
    ParameterRole.EXTRAS: ["extra_info", "info", "metadata", "meta", "extras"],
}
# A name of two words, such as `model_output`, says whose text it is and then that it is text.
_MODELS_TEXT = {"model", "llm", "student", "given", "policy", "hyp", *_SURE_COMPLETION}
_RIGHT_TEXT = {"correct", "true", "right", *_SURE_REFERENCE}
_BARE_TEXT = {"text", "str", "string"}
_TEXT = _BARE_TEXT | {"answer", "output", "response", "solution", "completion", "code", "value", "label"}
_TEXT |= {"letter", "json", "sql", "ans", "result", "number", "expr"}


def role_of(name: str) -> ParameterRole:
    name = name.lower().strip("_")
    for role, names in _NAMES.items():
        if name in names:
            return role
    if name.endswith("s") and may_be_reference(name[:-1]):
        return ParameterRole.REFERENCE
    head, _, last = name.rpartition("_")
    if last in _TEXT and head in _RIGHT_TEXT:
        return ParameterRole.REFERENCE
    if last in _TEXT and head in _MODELS_TEXT:
        return ParameterRole.COMPLETION
    if last in _BARE_TEXT:
        return role_of(head)
    return ParameterRole.UNKNOWN


def may_be_reference(name: str) -> bool:
    return role_of(name) in (ParameterRole.REFERENCE, ParameterRole.EITHER)


def may_be_completion(name: str) -> bool:
    return role_of(name) in (ParameterRole.COMPLETION, ParameterRole.EITHER)


def surest(names: list[str], order: list[str], *, unlisted_last: bool = False) -> str | None:
    """The name that comes first in `order`. One that it lacks, as `model_output`, ranks in the middle."""
    unlisted = len(order) / 2
    if unlisted_last:
        unlisted = len(order)
    ranks = {name: position for position, name in enumerate(order)}
    return min(names, key=lambda name: ranks.get(name, unlisted), default=None)
