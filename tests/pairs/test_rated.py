"""Rated candidates are read as the pairs that they imply."""

import pytest
from pairs.pair_samples import family, read_jsonl

import rewardaudit
from rewardaudit import InputError
from rewardaudit.readers.pairs import open_pairs
from rewardaudit.readers.writing import write_rows

RATED = [("fair", 3), ("best", 5), ("also fair", 3)]
SHAPES = {
    "objects": [{"instruction": "q", "completions": [{"response": t, "overall_score": r} for t, r in RATED]}],
    "ranks": [{"prompt": "q", "answers": [{"answer": t, "rank": 6 - r} for t, r in RATED]}],
    "lists": [{"prompt": "q", "generations": [t for t, _ in RATED], "ratings": [r for _, r in RATED]}],
    "rows": [{"prompt": "q", "response": t, "helpfulness": r, "verbosity": len(t)} for t, r in RATED],
    "thumbs": [{"prompt": "q", "completion": t, "label": r > 3} for t, r in RATED],
}


def pairs_in(data, **columns):
    (file,) = open_pairs(data, columns)
    return [each for batch in file.batches() for each in zip(*batch[:3], strict=True)]


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_two_replies_with_different_ratings_are_a_pair(shape, ending, tmp_path):
    write_rows(tmp_path / f"rated.{ending}", SHAPES[shape])
    assert pairs_in(tmp_path / f"rated.{ending}") == [("q", "best", "fair"), ("q", "best", "also fair")]


def test_two_rated_sides_need_no_label():
    rows = [{"prompt": "q", "response_a": "poor", "response_b": "good", "rating_a": 1, "rating_b": 4}]
    assert pairs_in(rows) == [("q", "good", "poor")]


def test_the_user_can_name_the_rating_or_a_rank():
    assert pairs_in(SHAPES["rows"], rating="verbosity")[0] == ("q", "also fair", "fair")
    assert pairs_in(SHAPES["rows"], rank="verbosity")[0] == ("q", "fair", "also fair")


def test_lists_of_two_lengths_are_refused():
    with pytest.raises(InputError, match="not lists of one length"):
        pairs_in([{"prompt": "q", "responses": ["a", "b"], "ratings": [1]}])


def test_scattered_rows_are_audited_by_their_source_and_repaired_into_pairs(tmp_path):
    pairs = family("up", 100, 0.8) + family("even", 60)
    rows = [
        {"source": pair["family"], "prompt": pair["prompt"], "response": pair[side], "rating": rating}
        for side, rating in (("rejected", 1), ("chosen", 2))
        for pair in pairs
    ]
    assert [finding.subject for finding in rewardaudit.pairs(rows, judges="length").findings] == ["up"]
    run = rewardaudit.pairs(rows, judges="length", balance=tmp_path / "even.jsonl")
    written = read_jsonl(tmp_path / "even.jsonl")
    assert (run.exit_status(), len(written)) == (0, 101)
    assert all({"family": row.pop("source"), **row} in pairs for row in written)
