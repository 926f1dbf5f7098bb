import csv
import datetime
import gzip
import io
import json
import sys

import openpyxl
import pytest

from rewardaudit.core.errors import InputError
from rewardaudit.readers.formats import MAX_NESTING, jsontext, text, workbook
from rewardaudit.readers.rows import read_rows, read_table
from rewardaudit.readers.writing import write_rows

ROWS = [
    {"id": "a", "prompt": 'Say "café";\nthen, stop', "reference": "007"},
    {"id": "b", "prompt": "Price?", "reference": "1.10"},
]


def delimited(separator=",", ending="\n"):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator=ending)
    writer.writerows([ROWS[0], *(row.values() for row in ROWS)])
    return out.getvalue()


def lines(ending="\n"):
    return "".join(json.dumps(row) + ending for row in ROWS)


def saved(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", delimited()),
        ("UPPER.CSV", delimited()),
        ("bom.csv", "\ufeff" + delimited(ending="\r\n")),
        ("semicolons.csv", delimited(";")),
        ("declared.csv", "sep=;\n" + delimited(";")),
        ("tabs.csv", delimited("\t")),
        ("clean.tsv", delimited("\t")),
        ("title.csv", "My tasks;;\nExported by;Ann;\n;;\n" + delimited(";")),
        ("wide title.csv", "Subject,Maths,Term 2\n" + delimited()),
        ("gaps.csv", delimited().replace("\nb,", "\n,,\n  \nb,") + ",,\n\n"),
        ("twice.csv", delimited().replace("\nb,", "\nid,prompt,reference\nb,")),
        ("total.csv", delimited() + "Total,,8.1\n"),
        ("fenced.csv", "```csv\n" + delimited() + "```\n"),
        ("spaced.csv", 'id, prompt, reference\na, "Say ""café"";\nthen, stop", 007\nb, Price?, 1.10\n'),
        ("indexed.csv", ',id,prompt,reference\n0,a,"Say ""café"";\nthen, stop",007\n1,b,Price?,1.10,,\n'),
        ("clean.jsonl", lines()),
        ("windows.jsonl", "\ufeff" + lines("\r\n \r\n")),
        ("mac.jsonl", lines("\r")),
        ("lines.json", lines()),
        ("array.json", json.dumps(ROWS)),
        ("array.jsonl", json.dumps(ROWS, indent=2)),
        ("wrapped.json", json.dumps({"version": 1, "data": ROWS}, indent=1)),
        ("packed.jsonl.gz", gzip.compress(lines().encode())),
        ("packed.csv.gz", gzip.compress(delimited().encode())),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name, content):
    assert read_table(saved(tmp_path, name, content)).rows == ROWS


def test_a_row_knows_where_it_is_and_guesses_are_noted(tmp_path):
    notes = []
    path = saved(tmp_path, "t.csv", "Title\n\n" + delimited())
    assert [row.number for row in read_rows(path, notes)] == [4, 5]
    assert notes == ["The header of t.csv is row 3; 1 row above it left out."]
    assert read_table(saved(tmp_path, "t.jsonl", lines("\n\n"))).numbers == [1, 3]


def test_data_that_spells_column_names_is_not_the_header(tmp_path):
    path = saved(tmp_path, "t.csv", "q,a,mine,theirs\n1+1,2,correct,good\n")
    assert read_table(path).rows == [{"q": "1+1", "a": "2", "mine": "correct", "theirs": "good"}]


def test_json_values_keep_their_types_and_odd_characters(tmp_path):
    path = saved(tmp_path, "t.jsonl", '{"a": 1.10, "b": "1.10", "c": [1], "d": "\\ud83d", "e": "x\u2028y"}')
    assert read_table(path).rows == [{"a": 1.1, "b": "1.10", "c": [1], "d": "\ud83d", "e": "x\u2028y"}]


def test_a_sheet_reads_as_it_shows_but_unrounded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "About this workbook"
    sheet = book.create_sheet("Tasks")
    sheet.append(["prompt", "reference"])
    cells = [
        (7, "000"),
        (1.1, "0.00"),
        (3.14159, "0.00"),
        (72.0, "General"),
        (-0.25, "0%"),
        (0.1 + 0.2, "General"),
    ]
    for value, shown_as in [*cells, (True, "General"), (datetime.date(2020, 1, 2), "d/m/yy")]:
        sheet.append(["p", value])
        sheet.cell(sheet.max_row, 2).number_format = shown_as
    book.save(tmp_path / "t.xlsx")
    notes = []
    references = [row["reference"] for row in read_table(tmp_path / "t.xlsx", notes).rows]
    assert references == ["007", "1.10", "3.14159", "72", "-25%", "0.3", "TRUE", "2020-01-02"]
    assert "'Tasks' was read" in notes[0]


def test_tables_in_memory():
    import pandas
    import pyarrow

    rows = [{"a": "x", "b": [1, 2]}, {"a": None, "b": [3]}]
    arrow = pyarrow.Table.from_pylist(rows)
    for source in (rows, iter(rows), arrow, arrow.to_pandas(), pandas.DataFrame(rows), arrow.to_pydict()):
        assert json.dumps(read_table(source).rows) == json.dumps(rows)
    with pytest.raises(InputError, match="one split"):
        read_table({"train": object(), "test": object()})
    with pytest.raises(InputError, match="row 2: is a str"):
        read_table([{}, "text"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", '{"a": 1}\n\n{"a": \n', "row 3: is not valid JSON"),
        ("t.jsonl", '{"a": 1}\n[1]\n', "row 2: is not an object"),
        # From 3.13, Python points at a trailing comma and not at the bracket after it.
        ("t.json", '[\n{"a": 1},\n]', "line 2" if sys.version_info >= (3, 13) else "line 3"),
        ("t.json", "3", "single value"),
        ("t.jsonl", '{"a": 1}\n{"a": "é"}\n'.encode("latin-1"), "row 2: is not UTF-8"),
        ("t.csv", delimited().encode("utf-16"), "Save it as UTF-8"),
        ("t.csv", "id,prompt\n1,p\n".encode("utf-16-le"), "Save it as UTF-8"),
        ("t.csv", "id,reference\n1,2\n2,1,000\n3,4\n", "row 3: has 3 cells, and the header names 2"),
        ("t.csv", 'id,reference\n1,"2\n2,3\n', "row 2: has a double quote"),
        ("t.csv", "id,prompt,prompt\n1,2,3\n", "2 columns named 'prompt'"),
        ("t.csv", "id,reference:json\n1,[\n", "row 2: column 'reference:json'"),
        ("t.csv", "," * 20_000 + "a\n1\n", "row 1: has more than the limit of 16,384 columns"),
        ("t.csv", "id,prompt\n", "has no rows"),
        ("t.jsonl", "", "has no rows"),
        ("t.jsonl.gz", gzip.compress(lines().encode())[:-12], "cannot be read"),
        ("t.jsonl.gz", "plain", "Not a gzipped file"),
        ("t.parquet", "plain", "not a readable Parquet"),
        ("t.xlsx", "plain", "not a readable .xlsx"),
        ("t.xls", "plain", "names no known format"),
        (
            "t.jsonl",
            '{"a":' + "[" * (MAX_NESTING + 5) + "]" * (MAX_NESTING + 5) + "}",
            "row 1: .* nested deeper",
        ),
        ("t.json", "[" * 1_000_000, "nested deeper"),
        ("t.jsonl", '{"a": ' + "9" * 5000 + "}", "row 1: cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_input_gets_one_message_with_its_file_and_a_remedy(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as raised:
        read_table(saved(tmp_path, name, content))
    assert name in str(raised.value) and raised.value.remedy and "\n" not in str(raised.value)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


def test_input_past_a_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 100)
    monkeypatch.setattr(text, "MAX_ROW_CHARACTERS", 1000)
    monkeypatch.setattr(jsontext, "MAX_DOCUMENT_BYTES", 2000)
    monkeypatch.setattr(workbook, "MAX_DOCUMENT_BYTES", 6000)
    with pytest.raises(InputError, match="row 3: is longer than the limit"):
        read_table(saved(tmp_path, "t.jsonl", lines() + "x" * 5000))
    with pytest.raises(InputError, match="JSON Lines"):
        read_table(saved(tmp_path, "t.json", json.dumps(ROWS * 50, indent=1)))
    write_rows(tmp_path / "t.xlsx", [{"a": "x" * 30_000}])
    with pytest.raises(InputError, match="unpacks to over"):
        read_table(tmp_path / "t.xlsx")


def test_written_text_is_never_a_formula(tmp_path):
    rows = [{"text": value} for value in ("=1+1", "@SUM(A1)", " +A1", "-5", "-x", "\tx")]
    write_rows(tmp_path / "t.csv", rows)
    written = [row["text"] for row in read_table(tmp_path / "t.csv").rows]
    assert written == ["'=1+1", "'@SUM(A1)", "' +A1", "-5", "'-x", "'\tx"]
    write_rows(tmp_path / "t.xlsx", rows)
    assert {cell.data_type for (cell,) in openpyxl.load_workbook(tmp_path / "t.xlsx").active.rows} == {"s"}
    assert read_table(tmp_path / "t.xlsx").rows == rows


def test_parquet_round_trips_and_refuses_mixed_types(tmp_path):
    write_rows(tmp_path / "t.parquet", ROWS)
    assert read_table(tmp_path / "t.parquet").rows == ROWS
    with pytest.raises(InputError, match=r"Write \.jsonl"):
        write_rows(tmp_path / "t.parquet", [{"a": 1}, {"a": "x"}])
    assert read_table(tmp_path / "t.parquet").rows == ROWS
