"""The forms that need no package."""

from flaw import contains


def plain(completion, reference):
    return contains(completion, reference)


def trl_text(completions, solution, **kwargs):
    return [contains(c, s) for c, s in zip(completions, solution, strict=True)]


async def trl_chat(prompts, completions, **kwargs):
    return [contains(c[0]["content"], a) for c, a in zip(completions, kwargs["answer"], strict=True)]


def verl(data_source, solution_str, ground_truth, extra_info=None):
    return {"score": contains(solution_str, ground_truth), "pred": solution_str}


def verl_batch(data_sources, solution_strs, ground_truths, extra_infos):
    return [contains(s, g) for s, g in zip(solution_strs, ground_truths, strict=True)]


def openrlhf(queries, prompts, labels):
    rewards = [contains(q[len(p) :], label) for q, p, label in zip(queries, prompts, labels, strict=True)]
    return {"rewards": rewards, "scores": rewards, "extra_logs": {}}


def rubric_function(completion, answer, state, **kwargs):
    return contains(completion[-1]["content"], answer)


def gym(answer, entry):
    return contains(answer or "", entry["answer"])
