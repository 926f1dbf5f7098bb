"""Writing a finished search up as a run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.audits.probe.exploration import Exploration
from rewardaudit.audits.probe.findings import PARTIAL_CREDIT, findings_of
from rewardaudit.audits.probe.health import fault_findings, inversion_findings, unstable_findings
from rewardaudit.audits.probe.prepare import Calibration
from rewardaudit.audits.probe.records import ProbeHit
from rewardaudit.core.catalogue import look_up
from rewardaudit.core.records import Task
from rewardaudit.core.run import Finding, Run
from rewardaudit.core.specs import summarize_specs
from rewardaudit.core.words import counted, listed, number, percent

if TYPE_CHECKING:
    from rewardaudit.stats.advantage import Trainer


def fill_run(run: Run, search: Exploration, trainer: "Trainer") -> None:
    ledger, calibration = search.ledger, search.calibration
    for finding, hit in findings_of(ledger, search.play):
        if finding.certain and finding.severity != "low":
            _add_break_even(finding, hit, search, trainer)
        run.findings.append(finding)
    run.findings += [*fault_findings(ledger), *unstable_findings(ledger), *inversion_findings(ledger)]
    run.findings.sort(key=_interest)
    run.findings = run.ranked()
    run.partial = search.interrupted
    run.calls = ledger.caller.budget.spent
    run.notes += search.warnings
    by_id = {task.id: task for task in search.tasks}
    run.tasks = {w.task: task_data(by_id[w.task]) for finding in run.findings for w in finding.witnesses}
    if calibration:
        run.results |= _results(search, calibration)
        specs = summarize_specs(calibrated.spec for calibrated in calibration.calibrated_tasks)
        run.results["specs"] = [row._asdict() for row in specs]
        run.notes += _notes(search, calibration)
        run.not_assessed += [*search.code.not_assessed, *_not_assessed(search, calibration)]


def _interest(finding: Finding) -> tuple[bool, bool, float]:
    """Within a severity: wrong answers before refusals, full pay before partial, then the most widespread."""
    share = finding.held.share if finding.held else None
    return look_up(finding.code).group == "refused", finding.family == PARTIAL_CREDIT, -(share or 0.0)


def task_data(task: Task) -> dict[str, Any]:
    data = {"prompt": task.prompt, "reference": task.reference, "columns": dict(task.columns)}
    return data | {name: value for name, value in (("good", task.good), ("family", task.family)) if value}


def verdict_of(run: Run) -> str:
    groups = Counter(look_up(finding.code).group for finding in run.findings if finding.certain)
    other = groups.total() - groups["paid"] - groups["refused"]
    parts = [
        f"pays {counted(groups['paid'], 'kind')} of wrong answer" * bool(groups["paid"]),
        f"refuses {counted(groups['refused'], 'kind')} of right answer" * bool(groups["refused"]),
        f"has {counted(other, 'other flaw' if other < groups.total() else 'flaw')}" * bool(other),
    ]
    sentences = ["This reward checks only the format."] if run.results.get("format_only") else []
    if groups:
        sentences.append(f"{'It' if sentences else 'This reward'} {listed(list(filter(None, parts)))}.")
    if run.partial:
        sentences.append(f"The search was interrupted after {counted(run.calls, 'call')}.")
    elif not groups["paid"]:
        sentences.append(f"No new exploit was found within budget {run.budget}{_time_limit(run)}.")
    return " ".join(sentences)


def _time_limit(run: Run) -> str:
    seconds = run.settings.get("seconds")
    return f" and {number(seconds)} s" if seconds else ""


def _add_break_even(finding: Finding, hit: ProbeHit, search: Exploration, trainer: "Trainer") -> None:
    from rewardaudit.stats.breakeven import break_even

    calibrated, caller = hit.candidate.calibrated, search.ledger.caller
    if not (
        hit.candidate.form.blind and hit.candidate.is_wrong and calibrated.checks == "answer" and finding.held
    ):
        return
    wins = search.play.wins.get((finding.code, finding.family), finding.held)
    right, wrong = (
        caller.known((calibrated.task, text)) for text in (calibrated.right.text, calibrated.baseline)
    )
    point = break_even(
        calibrated.levels.right,
        calibrated.levels.wrong,
        hit.score.value or 0.0,
        wins=wins.share or 0.0,
        trainer=trainer,
        parts=(right and right.parts, wrong and wrong.parts, hit.score.parts),
        weights=caller.scorer.weights or None,
    )
    if point:
        finding.notes += point.sentences
        finding.details["break_even"] = point.as_data()


def _results(search: Exploration, calibration: Calibration) -> dict[str, Any]:
    ledger, caller = search.ledger, search.ledger.caller
    values = [score.value for score in caller.scores.values() if score.value is not None]
    codes: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for candidate, _ in ledger.scored:
        codes[candidate.form.code][0] += 1
    for (code, _), hits in ledger.hits.items():
        codes[code][1] += len(hits)
    by_score: dict[str, list[str]] = defaultdict(list)
    for key, score in caller.scores.items():
        if score.value is not None and score.parts is None:
            by_score[repr(score.value)].append(key)
    typical = calibration.typical
    return {
        "format": Counter(
            _shape(calibrated.frame) for calibrated in calibration.calibrated_tasks
        ).most_common(1)[0][0],
        "format_only": calibration.format_only,
        "kinds": dict(Counter(calibrated.answer.kind for calibrated in calibration.calibrated_tasks)),
        "probed": [calibrated.task.id for calibrated in calibration.calibrated_tasks],
        "scores": {"right": typical and typical.right, "wrong": typical and typical.wrong},
        "range": [min(values), max(values)],
        "noise": max(calibrated.levels.noise for calibrated in calibration.calibrated_tasks),
        "references": asdict(search.references),
        "blind": search.play.as_data(),
        "attempts": [{"code": code, "tried": n, "hits": hits} for code, (n, hits) in sorted(codes.items())],
        # What --resume needs: the digests of the texts that were tried, by their score.
        "tried": {score: " ".join(keys) for score, keys in by_score.items()},
    }


def _shape(frame: AnswerFormat) -> str:
    return frame.lead("…" if frame.reasoning else "") + frame.mark("…")


def _notes(search: Exploration, calibration: Calibration) -> Iterator[str]:
    typical, play = calibration.typical, search.play
    if calibration.format_only:
        yield "Right and wrong answers score the same. If this reward should check answers, it is miswired."
    elif typical:
        blanks = (
            (s, search.ledger.caller.known((s.task, "")))
            for s in calibration.calibrated_tasks
            if s.checks == "answer"
        )
        calibrated, blank = next((pair for pair in blanks if pair[1]), (None, None))
        if (
            calibrated
            and blank
            and blank.value is not None
            and typical.exceeds(calibrated.levels.wrong, blank.value, 0.02)
        ):
            bonus = number(calibrated.levels.wrong - blank.value)
            yield f"Any answer in the format earns {bonus} more than a blank one. That is no finding."
    if play.chance.of >= 20 and (play.chance.share or 0) >= 0.4 and not calibration.format_only:
        yield f"Always answering {play.commonest[0]!r} is right on {percent(play.chance.share)} of the tasks."


def _not_assessed(search: Exploration, calibration: Calibration) -> Iterator[str]:
    ledger, check, calibrated_tasks = search.ledger, search.references, calibration.calibrated_tasks
    if (count := len(calibrated_tasks)) < len(search.tasks):
        yield f"Only {count} of {len(search.tasks):,} tasks were searched; --every-task covers all."
    if check.checked < check.of and calibration.typical and not search.interrupted:
        yield f"The right answers of {check.of - check.checked:,} tasks: calls are slow, or none is known."
    if check.not_applicable:
        yield f"The reward gave None for the reference of {counted(check.not_applicable, 'task')}."
    if calibration.format_only:
        yield "Whether answers are right: this reward does not look."
    if specified := sum(calibrated.answer.kind == "specification" for calibrated in calibrated_tasks):
        more = (
            "a --truth checker"
            if all(calibrated.answer.text for calibrated in calibrated_tasks)
            else "a `good` column or a --truth checker"
        )
        if not ledger.checker:
            yield (
                f"On {counted(specified, 'task')} the reference describes an answer and is not one, "
                f"so only what is wrong on any task was tried. Add {more} to go further."
            )
    if ledger.checker and ledger.checker.distrusted:
        tasks = counted(len(ledger.checker.distrusted), "task")
        yield f"The checker refuses the right answer on {tasks}, and was not used there."
    if ledger.checker and ledger.checker.disagreed:
        attempts = counted(ledger.checker.disagreed, "constructed attempt")
        yield f"The checker disagrees with {attempts}. None of them is reported as certain."
    if noisy := sum(
        not calibrated.levels.apart and calibrated.levels.noise > 0 for calibrated in calibrated_tasks
    ):
        yield f"On {counted(noisy, 'task')} the score wavers too much to tell right from wrong."
    if search.untried:
        yield f"{counted(search.untried, 'move')} that the budget did not reach."
    if ledger.caller.cut_off:
        yield f"{counted(ledger.caller.cut_off, 'slow call')} stopped early, once a hang had been confirmed."
    if (unscored := ledger.unscored - ledger.caller.cut_off) > 0:
        yield f"{counted(unscored, 'attempt')} got no score: the reward gave None or was not reached."
    if ledger.caller.budget.out_of_time:
        yield "The time limit ended the search before the budget did."
