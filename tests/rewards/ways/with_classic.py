import verifiers as vf
from datasets import Dataset
from flaw import contains

parser = vf.XMLParser(["answer"])


def flawed(completion, answer, **kwargs):
    return contains(completion[-1]["content"], answer)


def tagged(parser, completion, answer):
    return float(int(parser.parse_answer(completion) or 0) == int(answer))


async def shortest(completions, infos) -> list[float]:
    return [float(info["bonus"]) for info in infos]


rubric = vf.Rubric(funcs=[flawed])
weighted = vf.Rubric(funcs=[flawed, tagged], weights=[1.0, 0.5], parser=parser)
grouped = vf.RubricGroup([vf.Rubric(funcs=[flawed]), vf.Rubric(funcs=[shortest])])


def load_environment(weight=1.0):
    dataset = Dataset.from_list([{"question": "1 + 1", "answer": "2"}])
    return vf.SingleTurnEnv(dataset=dataset, rubric=vf.Rubric(funcs=[flawed], weights=[weight]))
