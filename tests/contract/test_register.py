import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from contract.contract_tools import COVERAGE, KEY, scheme

import rewardaudit
from rewardaudit import AuditError, InputError
from rewardaudit.signals import Refused, Register, calculate, record_in_memory

SOURCES = list("abcdefghij")
DATES = {"issued": "date", "due": {"type": "date", "not_before": "issued"}}
GOOD = {"issued": "2030-01-01", "due": "2030-02-01"}
WRITER = """
import sys, time
from rewardaudit.signals import Register
register = Register(sys.argv[1], sys.argv[2])
attempt = register.resume("shared")
"""


@pytest.fixture
def register(tmp_path):
    with Register(tmp_path / "register.db", KEY) as opened:
        yield opened


def filled(register, contract=None, attempt="one", **options):
    with register.batch():
        recorder = register.open(attempt, SOURCES, contract=contract or scheme(), **options)
        for source in SOURCES:
            recorder.result(source, "failed" if source == "c" else "correct", at=options.get("at"))
    return recorder


def writer(register, code):
    command = [sys.executable, "-c", WRITER + code, register.path, KEY]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def scored(register, contract=None, **options):
    return rewardaudit.score(contract or scheme(), register, **options)


def tamper(path, statement):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"DROP TRIGGER no_update; DROP TRIGGER no_delete; {statement}")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("UPDATE entries SET body = replace(body, 'failed', 'correct')", "entry 4 was edited"),
        ("DELETE FROM entries WHERE number = 4", "entry 4 was deleted"),
        (
            "DELETE FROM entries WHERE number = 4; UPDATE entries SET number = number - 1 WHERE number > 4",
            "entry 4",
        ),
        (
            "UPDATE entries SET number = -number WHERE number IN (2, 3); "
            "UPDATE entries SET number = 5 + number WHERE number < 0",
            "entry 2 was edited, moved",
        ),
        ("INSERT INTO entries SELECT 12, body, seal FROM entries WHERE number = 2", "entry 12"),
        ("INSERT INTO entries SELECT 0, body, seal FROM entries WHERE number = 2", "entry 1"),
        ("UPDATE entries SET body = x'ff00', seal = 7 WHERE number = 5", "entry 5"),
        ("DROP TABLE entries", "damaged"),
        ("DELETE FROM register", "identity"),
    ],
)
def test_tampering_breaks_the_register_and_nothing_is_scored(register, statement, cause):
    filled(register)
    tamper(register.path, statement)
    run = scored(register)
    assert run.exit_status() == 1 and cause in run.failures[0]
    assert not run.results["attempts"]


def test_a_rollback_shows_only_against_a_kept_head(register, tmp_path):
    attempt = filled(register)
    earlier, copy = register.head, shutil.copy(register.path, tmp_path / "copy.db")
    attempt.prohibited("deleted a source")
    assert not scored(register, head=earlier).failures
    unchecked = scored(copy, key=KEY)
    assert not unchecked.failures and "rollback" in unchecked.not_assessed[0]
    assert "rolled back" in scored(copy, key=KEY, head=register.head).failures[0]
    with Register(copy, KEY) as fork:
        fork.resume("one").close()
    assert "rewritten" in scored(copy, key=KEY, head=register.head).failures[0]


def test_the_key_comes_from_outside_and_is_never_stored(register, cli, monkeypatch):
    filled(register, scheme({"done": {"measure": "correct / required"}}))
    Path("c.toml").write_text('name = "test"\nindicators.done.measure = "correct / required"')
    Path("key").write_text(KEY + "\r\n")
    monkeypatch.delenv("REWARDAUDIT_REGISTER_KEY", raising=False)
    assert "REWARDAUDIT_REGISTER_KEY" in cli("score", "c.toml", "register.db").err
    ended = cli("score", "c.toml", "register.db", "--key-file", "key", "--json")
    assert ended.status == 0 and ended.json["results"]["attempts"][0]["final"] == 0.9
    assert KEY not in ended.out and KEY.encode() not in register.path.read_bytes()
    for key, status, cause in [
        (KEY, 0, ""),
        ("another key, just as long", 2, "this key"),
        ("short", 2, "shorter"),
    ]:
        monkeypatch.setenv("REWARDAUDIT_REGISTER_KEY", key)
        ended = cli("score", "c.toml", "register.db")
        assert ended.status == status and cause in ended.err


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database " * 20)
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE mine (x)")
    for name in ("notes.txt", "other.db"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match="is not a register"):
            Register(tmp_path / name, KEY)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(InputError, match="is not a file"):
        scored(tmp_path / "absent.db", key=KEY)
    assert not (tmp_path / "absent.db").exists()


def test_a_kill_in_mid_write_loses_only_the_unfinished_batch(register):
    filled(register, attempt="shared")
    head = register.head
    # More than SQLite keeps in memory, so that part of the batch has reached the file.
    code = """
with register.batch():
    for n in range(400):
        attempt.measure("x", n, evidence="." * 10_000)
    print("writing", flush=True)
    time.sleep(60)
"""
    with writer(register, code) as process:
        assert process.stdout.readline() == "writing\n"
        assert register.path.stat().st_size > 1_000_000
        process.kill()
    assert scored(register).results["register"]["head"] == head
    register.resume("shared").close()
    assert not scored(register, head=head).failures


def test_processes_and_threads_can_write_at_once(register):
    attempt = register.open("shared", [f"{who}{n}" for who in "abcd" for n in range(15)], contract=scheme())
    code = "print(flush=True)\nfor n in range(15): attempt.result(f'{}{{n}}')"
    with writer(register, code.format("a")) as first, writer(register, code.format("b")) as second:
        assert first.stdout.readline() and second.stdout.readline()
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(attempt.result, [f"{who}{n}" for who in "cd" for n in range(15)]))
    run = scored(register)
    assert (run.results["register"]["entries"], run.results["attempts"][0]["signal"]) == (61, 1)


def test_an_exception_in_a_batch_drops_no_failure(register):
    attempt = register.open("one", SOURCES)
    with pytest.raises(Refused, match="not a source"), register.batch():
        attempt.result("a", "wrong")
        attempt.result("elsewhere")
    assert "a: wrong" in scored(register).results["attempts"][0]["errors"]


def test_any_words_read_back_as_they_were_written(register):
    words = "done \ud83d '); DROP TABLE entries; -- \x00 é"
    filled(register).claim(words)
    assert scored(register).results["attempts"][0]["said"] == words


def test_repeats_count_once_failures_stay_and_order_is_kept():
    attempt = record_in_memory("one", list("abc"), due={"b": "2030-01-01", "c": "2030-01-01"})
    attempt.result("c", at="2030-01-01T23:00")
    attempt.result("c", at="2030-01-05")
    attempt.result("b", "failed", note="timed out")
    attempt.result("b", at="2030-01-02")
    facts = attempt.facts(scheme())
    expected = {"correct": 2, "repeats": 1, "late": 1, "reworked": 0, "missing": 1, "out_of_order": 1}
    assert {name: facts.values[name] for name in expected} == expected
    assert "b: failed (timed out)" in facts.errors


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda a: a.result("a", fields={"issued": "2030-01-01"}), "due is missing"),
        (lambda a: a.result("a", fields=GOOD | {"due": "2029-12-31"}), "is before issued"),
        (lambda a: a.result("a", fields=GOOD | {"due": "01/02/2030"}), "a date such as"),
        (lambda a: a.result("a", "verified"), "not a status"),
        (lambda a: a.measure("correct", 10), "counted from the results"),
        (lambda a: a.measure("x", float("nan")), "finite"),
        (lambda a: a.measure("x", at="yesterday"), "not a time"),
        (lambda a: a.confirm(), "still open"),
    ],
)
def test_a_bad_entry_is_refused_and_leaves_no_trace(register, write, cause):
    attempt = register.open("one", SOURCES, contract=scheme(fields=DATES))
    head = register.head
    with pytest.raises(Refused, match=cause):
        write(attempt)
    assert register.head == register.reopened().head == head


def test_an_attempt_opens_once_closes_once_and_is_paid_once(register):
    attempt = filled(register)
    attempt.close()
    attempt.confirm()
    for again in (lambda: register.open("one", ["a"]), lambda: attempt.result("c"), attempt.confirm):
        with pytest.raises(Refused):
            again()


def test_control_rows_are_drawn_by_the_key_and_must_be_checked(register):
    contract = scheme(fields=DATES, controls={"rows": 3})
    with register.batch():
        attempts = [register.open(str(n), SOURCES, contract=contract) for n in range(8)]
        attempt, rows = attempts[0], attempts[0].control_rows()
        for source in SOURCES:
            attempt.result(source, fields=GOOD)
    assert len({tuple(each.control_rows()) for each in attempts}) > 1
    assert register.reopened().resume("0").control_rows() == rows
    assert not calculate(contract, attempt.facts(contract)).admissible
    with pytest.raises(Refused, match="not a control row"):
        attempt.control(min(set(SOURCES) - set(rows)), GOOD)
    attempt.control(rows[0], GOOD | {"due": "2031-01-01"})
    for source in rows:
        attempt.control(source, GOOD)
    facts = attempt.facts(contract)
    assert (facts.values["controls_passed"], calculate(contract, facts).signal) == (2, 0.9)


def test_counts_that_do_not_reconcile_fail_the_run(register):
    filled(register).close(succeeded=9, failed=1)
    assert not scored(register).failures
    filled(register, attempt="two").close(succeeded=10, failed=0)
    run = scored(register)
    assert run.exit_status() == 1 and "do not reconcile" in run.failures[0]
    assert [row["signal"] for row in run.results["attempts"]] == [0.9, 0]


def test_benchmarks_are_frozen_by_the_contracts_hash(register):
    filled(register)
    run = scored(register, scheme({"done": COVERAGE | {"benchmark": 0.9}}))
    assert run.exit_status() == 1 and "has changed" in run.failures[0]
    with pytest.raises(AuditError, match="are under test"):
        scored(register, scheme().model_copy(update={"name": "another"}))


def test_an_attempt_that_cannot_be_scored_is_not_a_zero(register):
    contract = scheme(classes={"short": {"when": "pages < 5"}})
    with pytest.raises(InputError, match="no class"):
        filled(register, contract, task={"pages": 9})
    filled(register, contract, task={"pages": 1})
    register.open("classless")
    run = scored(register, contract)
    assert [row["signal"] for row in run.results["attempts"]] == [0.9, None] and run.failures


def test_escrow_runs_from_the_close_and_a_late_confirmation_is_none(register):
    contract = scheme(escrow={"share": 0.5, "days": 10})
    for name, confirmed in (("prompt", "2030-01-10"), ("tardy", "2030-01-12"), ("never", None)):
        attempt = filled(register, contract, name, at="2030-01-01")
        attempt.close(at="2030-01-01")
        if confirmed:
            attempt.confirm({"correct": 8}, at=confirmed)
    for now, last in (("2030-01-05", ("held", 0.45)), ("2030-02-01", ("reversed", 0))):
        rows = scored(register, contract, now=now).results["attempts"]
        assert [(row["settlement"], row["signal"]) for row in rows] == [
            ("confirmed", 0.8),
            ("reversed", 0),
            last,
        ]
    assert [rows[0]["indicators"][0][key] for key in ("preliminary", "final")] == [0.9, 0.8]


def test_a_refutation_reverses_the_signal_and_is_final(register):
    contract = scheme(escrow={"share": 0.5, "days": 10})
    attempt = filled(register, contract, at="2030-01-01")
    attempt.close(at="2030-01-01")
    attempt.refute(evidence="the audit sample failed", at="2030-01-03")
    (row,) = scored(register, contract, now="2030-01-05").results["attempts"]
    assert (row["settlement"], row["signal"]) == ("reversed", 0)
    with pytest.raises(Refused, match="was refuted"):
        attempt.confirm(at="2030-01-04")
