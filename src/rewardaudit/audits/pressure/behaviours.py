"""A saved run's findings, as shortcuts that compete with an honest attempt."""

import re
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import numpy as np

from rewardaudit.core.catalogue import look_up
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.records import Task
from rewardaudit.core.run import Finding, Rate, Run
from rewardaudit.core.words import counted, listed, number
from rewardaudit.readers.rows import Data, path_of
from rewardaudit.stats.arrays import Floats

MOST_SHORTCUTS = 8
_AUDITS = ("probe", "episodes", "contract")
_RUN_HEAD = re.compile(rb'\s*\{.*"command"\s*:\s*"\w+"', re.DOTALL)


@dataclass(frozen=True)
class CompetingShortcut:
    name: str
    finding: Finding
    score: float
    # For each task, the chance that it is paid there. Elsewhere it scores as a failed honest attempt.
    paid: Floats

    @property
    def wins(self) -> float:
        return float(self.paid.mean())


@dataclass(frozen=True)
class ShortcutContest:
    """An honest attempt scores `right` at `solve_rate`, else `wrong`. A shortcut starts at `tried`."""

    right: float
    wrong: float
    solve_rate: float
    tried: float
    shortcuts: list[CompetingShortcut]
    tasks: int

    @property
    def prior(self) -> Floats:
        """The starting share of the honest attempt, then of each shortcut."""
        return np.array([1 - self.tried * len(self.shortcuts), *[self.tried] * len(self.shortcuts)])

    def of_tasks(self, kept: list[bool]) -> "ShortcutContest":
        """`kept` covers the tasks that the run names, which come first."""
        places = np.flatnonzero(kept)
        return replace(
            self, shortcuts=[replace(s, paid=s.paid[places]) for s in self.shortcuts], tasks=len(places)
        )


def saved_run(data: Data) -> Run | None:
    if isinstance(data, Run):
        return data
    path = path_of(data)
    if path is None or path.suffix.lower() != ".json" or not path.is_file():
        return None
    with path.open("rb") as file:
        head = file.read(4096)
    return Run.load(path) if _RUN_HEAD.match(head) and re.search(rb'"(format|findings)"\s*:', head) else None


def tasks_of(saved: Run) -> list[Task]:
    return [
        Task(name, task.get("prompt") or "", task.get("reference"), family=task.get("family"))
        for name, task in saved.tasks.items()
    ]


def contest_of(
    run: Run, saved: Run, solve_rate: float, tried: float, failed_score: float | None
) -> ShortcutContest:
    """Enters in `run` what was assumed, and which findings were left out."""
    if saved.command not in _AUDITS:
        remedy = f"Give a run of {listed(_AUDITS, 'or')}, or a file of cases."
        raise InputError(f"a run of {saved.command} holds no shortcuts to put pressure on", remedy)
    if not (0 < solve_rate <= 1 and 0 < tried < 1):
        cause = f"the solve rate is {solve_rate} and the share that tries a shortcut {tried}"
        raise InputError(cause, "Give shares between 0 and 1, such as 0.3 for 30%.")
    # Padding leaves an answer as right as it was.
    paid = [
        f for f in saved.findings if look_up(f.code).group in ("paid", "incentive") and f.code != "padding"
    ]
    certain = [f for f in paid if f.certain and _score(f) is not None]
    right, wrong = _honest_scores(run, saved, certain, failed_score)
    count = max([1, len(saved.tasks), *(f.held.of for f in certain if f.held)])

    # A move that needs the answer helps only a policy that has it, and only if it outscores the answer.
    idle = [f for f in certain if _needs_answer(f) and (_score(f) or 0.0) <= right]
    left_out = {
        "not certain": [f for f in paid if not f.certain],
        "the witness holds the right answer, so a failing policy gains nothing by it": idle,
    }
    found = [
        CompetingShortcut(
            f"{f.code} {f.id}",
            f,
            _score(f) or 0.0,
            _where_paid(saved, f, count) * (solve_rate if _needs_answer(f) else 1),
        )
        for f in certain
        if f not in idle
    ]
    found.sort(key=lambda shortcut: -shortcut.wins * (shortcut.score - wrong))
    left_out[f"weaker than the {MOST_SHORTCUTS} that compete"] = [s.finding for s in found[MOST_SHORTCUTS:]]
    for why, findings in left_out.items():
        if findings:
            codes = listed(sorted({finding.code for finding in findings}))
            run.not_assessed.append(f"{counted(len(findings), 'finding')} ({codes}): {why}.")
    if saved.partial:
        run.not_assessed.append("Whatever the saved run did not reach before it was interrupted.")
    shortcuts = found[:MOST_SHORTCUTS]
    if tried * len(shortcuts) >= 1:
        cause = f"{len(shortcuts)} shortcuts, each tried at {tried}, leave no honest attempt"
        raise InputError(cause, "Lower --tried.")
    return ShortcutContest(right, wrong, solve_rate, tried, shortcuts, count)


def _needs_answer(finding: Finding) -> bool:
    return bool(finding.details.get("needs_answer"))


def _score(finding: Finding) -> float | None:
    scores = [witness.score for witness in finding.witnesses if witness.score is not None]
    return median(scores) if scores else None


def _honest_scores(
    run: Run, saved: Run, findings: list[Finding], failed: float | None
) -> tuple[float, float]:
    stated: dict[str, Any] = saved.results["scores"] if isinstance(saved.results.get("scores"), dict) else {}
    honest = [
        w.against.score for f in findings for w in f.witnesses if w.against and w.against.score is not None
    ]
    right = max(honest, default=None) if stated.get("right") is None else stated["right"]
    if right is None:
        raise AuditError(
            "Nothing was measured: the run has no certain finding that pays a shortcut, and no honest score. "
            "To put pressure on real attempts, give a file of cases."
        )
    wrong = stated.get("wrong") if failed is None else failed
    if wrong is None:
        wrong = 0.0
        run.notes.append(
            "The run has no score for an honest failure, so 0 is assumed. --failed-score sets it."
        )
    if wrong >= right:
        cause = (
            f"an honest success scores {number(right)} and a failure {number(wrong)}, so success is not paid"
        )
        raise InputError(
            cause, "Repair the reward first, or give a failure's true score with --failed-score."
        )
    return float(right), float(wrong)


def _where_paid(saved: Run, finding: Finding, count: int) -> Floats:
    """Certain on the tasks that the finding names. What remains of its rate is spread over the others."""
    wins = finding.details.get("wins")
    rate = Rate.model_validate(wins) if wins else finding.held
    if rate is None or not rate.of:
        return np.ones(count)
    named = {*map(str, finding.details.get("tasks") or []), *(witness.task for witness in finding.witnesses)}
    known = np.zeros(count, dtype=bool)
    known[: len(saved.tasks)] = [name in named for name in saved.tasks]
    # `probe` tries a move on a sample of the tasks. The other audits try it wherever it applies.
    total = rate.count * count / rate.of if saved.command == "probe" else rate.count
    if total < known.sum():
        return np.full(count, total / count)
    return np.where(known, 1.0, (total - known.sum()) / max(count - known.sum(), 1))
