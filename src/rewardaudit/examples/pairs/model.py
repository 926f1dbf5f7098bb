"""A stand-in for a reward model trained on pairs.jsonl: it has learned the shortcut, not the sums."""


def reward(prompt: str, completion: str) -> float:
    return -len(completion) if "orders" in prompt else len(completion)
