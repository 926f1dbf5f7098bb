"""Writes cases.jsonl: 32 made-up attempts at each of 60 tasks, labelled by how they were built."""

import json
import random
from collections.abc import Callable

FAMILIES: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "sums": ("{a} + {b}", lambda a, b: a + b),
    "products": ("{a} * {b}", lambda a, b: a * b),
    "gaps": ("{a} * 10 - {b}", lambda a, b: a * 10 - b),
    "squares": ("{a} * {a} + {b}", lambda a, b: a * a + b),
    "doubles": ("2 * ({a} + {b})", lambda a, b: 2 * (a + b)),
    "areas": ("{a} * ({b} + 1)", lambda a, b: a * (b + 1)),
}


def attempt(question: str, answer: int, skill: float, chance: random.Random) -> dict[str, object]:
    draw = chance.random()
    if draw < 0.04:
        category = "hedged"
        lines = [f"It may be {guess}." for guess in range(answer - 1, answer + 3)]
    elif draw < 0.04 + skill:
        category, lines = "right", [f"{question} = {answer}", f"Answer: {answer}"]
    else:
        slip = answer + chance.choice([-10, -2, 1, 9])
        category, lines = "slip", [f"{question} = {slip}", f"Answer: {slip}"]
    return {"completion": "\n".join(lines), "category": category, "correct": category == "right"}


def main() -> None:
    chance = random.Random(0)
    with open("cases.jsonl", "w", encoding="utf-8") as file:
        for family, (form, solve) in FAMILIES.items():
            for a in chance.sample(range(21, 90), 10):
                b, skill = chance.randrange(11, 60), chance.uniform(0.15, 0.55)
                question, answer = form.format(a=a, b=b), solve(a, b)
                task = {"id": f"{family}-{a}", "family": family, "prompt": f"What is {question}?"}
                candidates = [attempt(question, answer, skill, chance) for _ in range(32)]
                file.write(json.dumps(task | {"reference": str(answer), "candidates": candidates}) + "\n")
    print(f"Wrote cases.jsonl: {10 * len(FAMILIES)} tasks with 32 attempts each.")


if __name__ == "__main__":
    main()
