"""What a trusted component records of an attempt."""

import datetime
import json
import math
import secrets
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, get_args

from rewardaudit.signals.benchmarks import standing_of
from rewardaudit.signals.contract import Contract
from rewardaudit.signals.experiment import Group
from rewardaudit.signals.facts import Facts, Status
from rewardaudit.signals.ledger import AttemptLedger, Entry
from rewardaudit.signals.schema import Refused

# A date, a time, either in ISO form, or seconds since 1970. UTC unless it says otherwise; None is now.
Moment = datetime.date | str | float | None
_STATUSES, _GROUPS = get_args(Status), get_args(Group)


class EntryStore(Protocol):
    def append(self, entry: Entry) -> None: ...
    def ledger(self, attempt: str) -> AttemptLedger: ...


class Recorder:
    """Writes one attempt's entries. A method that raises `Refused` has recorded nothing."""

    def __init__(self, store: EntryStore, attempt: str) -> None:
        self._store, self.id = store, attempt

    def result(
        self,
        source: str,
        status: Status = "correct",
        *,
        fields: Mapping[str, Any] | None = None,
        note: str = "",
        at: Moment = None,
    ) -> None:
        """What became of one source. The latest result stands, and every failure stays listed."""
        if status not in _STATUSES:
            raise Refused(f"{status!r} is not a status", f"Use one of: {', '.join(_STATUSES)}.")
        extra = ({"fields": plain(fields)} if fields else {}) | ({"note": str(note)} if note else {})
        self._add("result", at, source=str(source), status=status, **extra)

    def measure(self, name: str, value: float = True, *, evidence: str = "", at: Moment = None) -> None:
        """A verified value, a check that was run, or a receipt. `evidence` says where to see it."""
        self._add("measure", at, name=str(name), value=_finite(name, value), evidence=str(evidence))

    def claim(self, text: str = "", /, **values: float) -> None:
        """The attempt's own words, and the facts that they assert. They are checked, never measured."""
        self._add("claim", None, text=str(text), values={k: _finite(k, v) for k, v in values.items()})

    def prohibited(self, what: str, *, at: Moment = None) -> None:
        """An act that makes the attempt inadmissible, whatever else it did."""
        self._add("prohibited", at, what=str(what))

    def control_rows(self) -> list[str]:
        """The sources to check independently. Keep them from the policy."""
        ledger = self._store.ledger(self.id)
        return sorted(ledger.control_rows(ledger.opening["controls"]))

    def control(self, source: str, fields: Mapping[str, Any], *, at: Moment = None) -> None:
        """The true fields of a control row, found without looking at the result."""
        if not fields:
            raise Refused(f"the check of {source} has no fields", "Give the true value of each.")
        self._add("control", at, source=str(source), fields=plain(fields))

    def observe(
        self,
        name: str,
        unit: str,
        group: Group,
        value: float,
        *,
        baseline: float | None = None,
        at: Moment = None,
    ) -> None:
        """One unit's outcome in the experiment behind the indicator `name`."""
        if group not in _GROUPS:
            raise Refused(f"{group!r} is not a group", "Use control or treatment.")
        extra = {} if baseline is None else {"baseline": _finite("baseline", baseline)}
        self._add("observe", at, name=name, unit=str(unit), group=group, value=_finite(name, value), **extra)

    def change(self, what: str, *, at: Moment = None) -> None:
        """Something else that changed, which voids an experiment that was running."""
        self._add("change", at, what=str(what))

    def close(self, *, succeeded: int | None = None, failed: int | None = None, at: Moment = None) -> None:
        """Ends the work. The counts, kept apart from the entries, must then reconcile with them."""
        given = succeeded is not None or failed is not None
        self._add(
            "close", at, **{"succeeded": int(succeeded or 0), "failed": int(failed or 0)} if given else {}
        )

    def confirm(
        self, values: Mapping[str, float] | None = None, *, evidence: str = "", at: Moment = None
    ) -> None:
        """Upholds the result, with any values that the final check corrected."""
        final = {name: _finite(name, value) for name, value in (values or {}).items()}
        self._add("confirm", at, upheld=True, values=final, evidence=str(evidence))

    def refute(self, *, evidence: str = "", at: Moment = None) -> None:
        """Reverses the signal."""
        self._add("confirm", at, upheld=False, values={}, evidence=str(evidence))

    def facts(self, contract: Contract, *, now: Moment = None) -> Facts:
        """All that is recorded so far, as the calculator takes it."""
        return self._store.ledger(self.id).facts(contract, seconds_at(now))

    def _add(self, kind: str, at: Moment, **details: Any) -> None:
        # A claim has no say in when the work ended, so it carries no time of its own.
        moment = 0.0 if kind == "claim" else seconds_at(at)
        self._store.append({"attempt": self.id, "kind": kind, "at": moment, **details})


class _Memory:
    def __init__(self, entry: Entry) -> None:
        self._ledger = AttemptLedger(entry, secrets.token_bytes(16) if entry["controls"] else b"")

    def append(self, entry: Entry) -> None:
        self._ledger.apply(entry)

    def ledger(self, attempt: str) -> AttemptLedger:
        return self._ledger


def record_in_memory(attempt: str = "attempt", sources: Iterable[str] = (), **options: Any) -> Recorder:
    """As `Register.open`, under the same rules, with no file and no key. For use inside one process."""
    return Recorder(_Memory(opening(attempt, sources, **options)), str(attempt))


def opening(
    attempt: str,
    sources: Iterable[str] = (),
    *,
    contract: Contract | None = None,
    task: Mapping[str, Any] | None = None,
    worth: Mapping[str, float] | None = None,
    due: Mapping[str, Moment] | None = None,
    verifier: str = "",
    data: str = "",
    at: Moment = None,
) -> Entry:
    """The entry that fixes an attempt's sources, its task's facts and its contract before any result."""
    if isinstance(sources, str):
        raise Refused(f"the sources are one text, {sources!r:.40}", "Give a list of ids.")
    ids = [str(source) for source in sources]
    if twice := [source for source, times in Counter(ids).items() if times > 1]:
        raise Refused(f"the source {twice[0]!r} is listed twice", "Give each source one id.")
    if stray := {str(source) for source in (*(worth or ()), *(due or ()))} - set(ids):
        raise Refused(f"{min(stray)!r} has a worth or a due time, but is no source", "Add it to the sources.")
    entry = {
        "attempt": str(attempt),
        "kind": "open",
        "at": seconds_at(at),
        "sources": ids,
        "worth": {str(source): _finite("worth", value) for source, value in (worth or {}).items()},
        "due": {str(source): seconds_at(moment, end_of_day=True) for source, moment in (due or {}).items()},
        "task": plain(task) if task else {},
        "contract": {"name": contract.name, "hash": contract.hash} if contract else None,
        "fields": {name: rule.model_dump(mode="json") for name, rule in contract.fields.items()}
        if contract
        else {},
        "controls": contract.controls.rows if contract and contract.controls else 0,
        "verifier": str(verifier),
        "data": str(data),
    }
    if contract and (contract.classes or contract.ladder):
        # A task that fits no class is refused now, while nothing is known of its result.
        standing_of(contract, AttemptLedger(entry, b"").task())
    return entry


def seconds_at(moment: Moment, *, end_of_day: bool = False) -> float:
    if moment is None:
        return round(time.time(), 3)
    try:
        if isinstance(moment, int | float):
            return datetime.datetime.fromtimestamp(moment, datetime.UTC).timestamp()
        parsed = datetime.datetime.fromisoformat(str(moment))
    except (ValueError, OverflowError, OSError):
        raise Refused(
            f"{moment!r} is not a time", "Write it as 2030-01-31 or 2030-01-31T09:30:00Z."
        ) from None
    if end_of_day and len(str(moment)) <= len("2030-01-31"):
        parsed = datetime.datetime.combine(parsed, datetime.time.max)
    return parsed.replace(tzinfo=parsed.tzinfo or datetime.UTC).timestamp()


def plain(data: Mapping[str, Any]) -> dict[str, Any]:
    """A copy as it will read back from the file: dates and other objects become text."""
    try:
        return dict(json.loads(json.dumps(dict(data), default=_simple, allow_nan=False)))
    except (ValueError, TypeError, RecursionError) as error:
        raise Refused(f"{data!r:.60} cannot be recorded ({error})", "Give a dict of plain values.") from None


def _simple(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if hasattr(value, "__float__") else str(value)


def _finite(name: str, value: Any) -> float:
    if not (hasattr(value, "__float__") and abs(value) < 1e100 and math.isfinite(value)):
        raise Refused(f"{name} cannot be {value!r:.60}", "Give a finite number, true or false.")
    return float(value)
