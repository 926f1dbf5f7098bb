"""A real evaluation for each completion, by a mock model that gives it."""

from inspect_ai import Task, eval, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, choice, scorer, value_to_float
from inspect_ai.solver import multiple_choice, solver, system_message
from inspect_ai.util import store
from letters import completions, report

SCALE = value_to_float(correct="good", partial="C", incorrect="bad")


@solver
def counted():
    async def solve(state, generate):
        store().set("visits", store().get("visits", 0) + 1)
        return state

    return solve


@scorer(metrics=[accuracy(SCALE)])
def graded():
    async def score(state, target):
        if store().get("visits") != 1 or state.output.choices[0].stop_reason != "stop":
            return Score(value=-1)
        if (await choice()(state, target)).value == "C":
            return Score(value="good")
        return Score(value="C" if state.metadata["hint"] in state.output.completion else "bad")

    return score


@task
def quiz():
    samples = [
        Sample(input=question, choices=["2", "4", "7"], target=target, metadata={"hint": "7"})
        for question, target in [("Which are prime?", "A,C"), ("Which are even?", "AB")]
    ]
    steps = [system_message("Be brief."), counted(), multiple_choice(multiple_correct=True)]
    return Task(dataset=samples, solver=steps, scorer=graded())


def evaluated(completion):
    def reply(*arguments):
        output = ModelOutput.from_content("mockllm/model", completion)
        # Without this the mock would fetch a tokenizer to count with.
        output.usage = ModelUsage()
        return output

    [log] = eval(quiz(), model=get_model("mockllm/model", custom_outputs=reply), display="none")
    return log.samples


if __name__ == "__main__":
    by_task = list(zip(*map(evaluated, completions()), strict=True))
    scores = [SCALE(sample.scores["graded"].value) for samples in by_task for sample in samples]
    prompts = ["\n".join(message.text for message in samples[0].messages[:-1]) for samples in by_task]
    report({"scores": scores, "prompts": prompts})
