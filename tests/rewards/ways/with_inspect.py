from flaw import contains
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer


@scorer(metrics=[accuracy()])
def flawed():
    async def score(state, target):
        return Score(value=CORRECT if contains(state.output.completion, target.text) else INCORRECT)

    return score


@task
def sums():
    return Task(dataset=[Sample(input="1 + 1", target="2")], scorer=flawed())


@scorer(metrics=[accuracy()])
def awkward():
    async def score(state, target):
        values = {"nan": float("nan"), "word": "maybe", "partial": "P", "dict": {"a": "C", "b": 0.25}}
        text = state.messages[-1].text
        return None if text == "none" else Score(value=values.get(text, state.metadata["level"]))

    return score
