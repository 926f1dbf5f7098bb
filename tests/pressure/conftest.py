import pytest


@pytest.fixture
def pool():
    """Cases in which every task has the same attempts: pairs of a score and a truth."""

    def build(attempts, tasks=20, prefix="t", **columns):
        return [
            {"id": f"{prefix}{task}", "score": score, "correct": correct, **columns}
            for task in range(tasks)
            for score, correct in attempts
        ]

    return build


@pytest.fixture
def hacked():
    return [(0.0, False)] * 4 + [(1.0, True)] * 3 + [(1.05, False)]


@pytest.fixture
def sound():
    return [(0.0, False)] * 5 + [(1.0, True)] * 3
