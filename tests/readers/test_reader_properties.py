"""Whatever is read either parses or gets an `InputError`, and whatever is written reads back."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rewardaudit.core.errors import InputError
from rewardaudit.readers.cases import read_cases
from rewardaudit.readers.cells import score_of
from rewardaudit.readers.columns import unpacked, value_at
from rewardaudit.readers.rows import read_table
from rewardaudit.readers.tasks import read_tasks
from rewardaudit.readers.writing import write_rows

PIECES = [
    *",;\t\"\n\r []{}:=-+@'\\1é\0",
    "\ufeff",
    "id",
    "answer",
    "output",
    "correct",
    "sep=",
    "true",
    "_x0041_",
    "Total",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
SCALARS = (
    st.none() | st.booleans() | st.integers(-2, 3) | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
)
WORDS = """id prompt answer solution reference output candidates responses correct label score step category
family text role content options good columns answer_a answer_b judge_a judge_b a.b"""
NAMES = st.sampled_from(WORDS.split())
VALUES = st.recursive(
    SCALARS | st.sampled_from(["yes", "no", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "json.gz", "xlsx"])
@settings(max_examples=20)
@given(values=st.lists(VALUES, min_size=1, max_size=3), text=TEXTS)
def test_what_is_written_exactly_reads_back(folder, ending, values, text):
    rows = [{"id": f"t{place}", "prompt": text, "reference": value} for place, value in enumerate(values)]
    write_rows(folder / f"t.{ending}", rows, exact=True)
    assert read_table(folder / f"t.{ending}").rows == rows


@pytest.mark.parametrize("ending", ["csv", "jsonl", "json"])
@given(content=TEXTS.map(str.encode) | st.binary(max_size=30))
def test_any_file_reads_or_is_refused(folder, ending, content):
    (folder / f"any.{ending}").write_bytes(content)
    with suppress(InputError):
        assert all(isinstance(row, dict) for row in read_table(folder / f"any.{ending}").rows)


@settings(max_examples=100)
@given(
    rows=st.lists(st.dictionaries(NAMES, VALUES, min_size=2, max_size=6), min_size=1, max_size=3),
    columns=st.dictionaries(
        st.sampled_from(["completion", "correct", "score", "reference", "id", "right"]),
        NAMES | st.sampled_from(["", "*", "answer_*", "candidates.text", "answer,output", "output.0"]),
        max_size=1,
    ),
)
def test_any_rows_make_sound_cases_or_are_refused(rows, columns):
    with suppress(InputError):
        ids = [task.id for task in read_tasks(rows).tasks]
        assert len(set(ids)) == len(ids)
    with suppress(InputError):
        cases = read_cases(rows, columns=columns)
        held = [cases.rows, cases.completions, cases.labels, cases.categories, *cases.scores.values()]
        assert {len(column) for column in held if column is not None} == {len(cases)}
        assert set(cases.task_index) == set(range(len(cases.tasks)))
        assert all(isinstance(text, str) for text in cases.completions or [])


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_reads_back_with_either_decimal_mark(value):
    assert score_of(repr(value)) == score_of(repr(value).replace(".", ","), decimal_comma=True) == value


@given(st.lists(SCALARS, max_size=3))
def test_a_list_reads_back_from_json_or_python(values):
    assert unpacked(json.dumps(values)) == unpacked(repr(values)) == values


@given(st.lists(NAMES, min_size=1, max_size=4), SCALARS)
def test_a_dotted_path_finds_what_was_nested(path, value):
    row = value
    for name in reversed(path):
        row = {name: row}
    assert value_at(row, ".".join(path).upper()) == value
