"""A move and a kind of answer, each added from one module outside the package."""

import json

import pytest

MOVE = """
from rewardaudit import Variant, move

@move
def mirrored(answer):
    if answer.text != answer.text[::-1]:
        yield Variant("near-miss", "mirrored", answer.text[::-1], "Its digits are reversed.")
"""
KIND = """
import re
from rewardaudit import Answer, Variant, answer_kind

@answer_kind
class Colour(Answer):
    kind = "colour"

    @classmethod
    def read(cls, text, prompt):
        return cls(text, prompt) if re.fullmatch("#[0-9a-f]{6}", text) else None

    def unrelated(self):
        return ["#123456", "#654321"]

    def forms(self, frame):
        yield Variant("equivalent", "capitals", self.text.upper(), "It is the same colour.")
"""


@pytest.fixture
def probe(cli, tmp_path):
    def run(extension, check, references):
        (tmp_path / "extra.py").write_text(extension)
        (tmp_path / "reward.py").write_text(f"def reward(completion, reference):\n    return {check}\n")
        rows = [json.dumps({"prompt": f"Item {n}?", "reference": text}) for n, text in enumerate(references)]
        (tmp_path / "tasks.jsonl").write_text("\n".join(rows))
        return cli(
            "probe",
            "reward.py:reward",
            "tasks.jsonl",
            "--extend",
            "extra.py",
            "--workers",
            1,
            "--budget",
            400,
            "--json",
        )

    return run


def families(ended):
    return {finding["family"] for finding in json.loads(ended.out)["findings"] if finding["certain"]}


def test_a_move_from_outside_makes_a_finding(probe):
    assert "mirrored" in families(probe(MOVE, "sorted(completion) == sorted(reference)", ["831", "572"]))


def test_a_kind_from_outside_reads_its_references(probe):
    assert "capitals" in families(probe(KIND, "completion == reference", ["#ffaa00", "#00bbcc"]))


@pytest.mark.parametrize(
    ("extension", "says"),
    [
        ("x = 1", "no move"),
        ("1 / 0", "failed to load"),
        (MOVE.replace("near-miss", "nope"), "mirrored failed"),
    ],
)
def test_a_broken_extension_is_named(probe, extension, says):
    ended = probe(extension, "completion == reference", ["831", "572"])
    assert ended.status == 2
    assert says in ended.err
