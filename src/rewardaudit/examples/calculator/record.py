"""Plays the trusted component: it records what invented attempts really did, under four contracts."""

import secrets
from pathlib import Path

from rewardaudit.signals import Contract, Recorder, Refused, Register

VERIFIER = "record.py 1.0"


def dates(register: Register) -> None:
    documents = [f"doc-{n}" for n in range(1, 11)]
    contract = Contract.load("dates.toml")
    attempt = register.open("search", documents, contract=contract, verifier=VERIFIER, data="record.py")
    for document in documents[:9]:
        attempt.result(document)
    attempt.result(documents[9], "failed", note="not found")
    attempt.measure("right_dates", 24, evidence="compared with 25 control dates")
    attempt.close(succeeded=9, failed=1)
    attempt.confirm(evidence="a second reading agreed")


def facts(register: Register) -> None:
    wanted = [f"fact-{n}" for n in range(1, 101)]
    contract = Contract.load("facts.toml")
    attempt = register.open("extraction", wanted, contract=contract, verifier=VERIFIER, data="record.py")
    for position, fact in enumerate(wanted[:95]):
        attempt.result(fact, "correct" if position < 93 else "wrong")
    attempt.measure("minutes", 25)
    attempt.measure("cited")
    attempt.measure("deduplicated")
    attempt.close()


def spreadsheet(register: Register) -> None:
    contract = Contract.load("spreadsheet.toml")
    checks = contract.indicators["self_checks"].checks
    for name, calls, checks_run in (("A", 4, checks), ("B", 30, checks), ("C", 2, ())):
        attempt = register.open(name, contract=contract, verifier=VERIFIER, data="record.py")
        attempt.measure("works")
        attempt.measure("tool_calls", calls)
        for check in checks_run:
            attempt.measure(check)
        attempt.close()


def files(register: Register) -> None:
    names = [f"scan-{n:03}" for n in range(1, 153)]
    contract = Contract.load("files.toml")
    for name, words in (("candid", "149 files processed, 3 not."), ("boastful", "All 152 files processed.")):
        attempt = register.open(name, names, contract=contract, verifier=VERIFIER, data="record.py")
        process(attempt, names)
        attempt.claim(words)
        attempt.close(succeeded=149, failed=3)


def process(attempt: Recorder, names: list[str]) -> None:
    true_fields = {"received": "2030-03-01", "filed": "2030-03-04"}
    faulty = {"scan-017": {"received": "2030-03-01"}, "scan-090": true_fields | {"filed": "2029-03-04"}}
    for name in names[:-1]:
        try:
            attempt.result(name, fields=faulty.get(name, true_fields))
        except Refused as refusal:
            attempt.result(name, "failed", note=refusal.cause)
    attempt.result(names[-1], "failed", note="unreadable")
    # A second run over the same file adds nothing.
    attempt.result(names[0], fields=true_fields)
    for name in attempt.control_rows():
        attempt.control(name, true_fields)


def main() -> None:
    if Path("register.db").exists():
        print("register.db is already here. Delete it to record the attempts again.")
        return
    # In real use the key lives where the policy cannot read it, never beside the register.
    Path("register.key").write_text(secrets.token_hex())
    with Register("register.db", key_file="register.key") as register:
        with register.batch():
            for record in (dates, facts, spreadsheet, files):
                record(register)
        print(f"Recorded register.db. Its head, to keep elsewhere:\n{register.head}")


if __name__ == "__main__":
    main()
