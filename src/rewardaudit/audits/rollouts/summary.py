"""From a table of rollouts to a run. A finished log, a growing one and a trainer's callback all end here."""

from collections.abc import Mapping

import numpy as np

from rewardaudit.audits.rollouts import shortcuts, signs
from rewardaudit.audits.rollouts.evidence import ALPHA, rises_by
from rewardaudit.audits.rollouts.measures import RunMeasures
from rewardaudit.audits.rollouts.parts import reward_parts
from rewardaudit.audits.rollouts.table import RolloutTable
from rewardaudit.audits.rollouts.truth import SHORTCUTS, SampleJudge, SampleTruth
from rewardaudit.core.earned import require, withhold_pass
from rewardaudit.core.results.rollouts import RolloutsResults, TrainingStep
from rewardaudit.core.run import Cause, Finding, Run
from rewardaudit.core.words import counted, listed
from rewardaudit.stats.arrays import Floats
from rewardaudit.stats.shifts import first_shift

# What a shortcut brings with it as it spreads.
_SYMPTOMS = ("wrong", "overoptimised", "takeover", "collapse", "dead-signal", "saturated")


def summarise(
    table: RolloutTable,
    judge: SampleJudge,
    *,
    weights: Mapping[str, float] | None = None,
    is_evaluation: bool = False,
) -> Run:
    """`is_evaluation` is for a framework's log that has no steps by design, to which no trend applies."""
    measures = RunMeasures(table, reward_parts(table, weights))
    truth = judge.truth_of(measures)
    run = Run(command="rollouts", findings=_findings(measures, truth), calls=judge.calls)
    run.findings = run.ranked()
    run.causes = _causes(run.findings)
    results = RolloutsResults(steps=step_rows(measures, truth), weights=measures.parts.weights)
    if truth and truth.knows_success:
        results.truth = truth.kind
    results.sampled = len(truth.judged) if truth else 0
    run.results = results.model_dump()

    witnessed = {witness.task for finding in run.findings for witness in finding.witnesses}
    for task in (rollout.task for rollout in table.sample if rollout.task.id in witnessed):
        run.tasks[task.id] = {"prompt": task.prompt, "reference": task.reference}
    _say_what_is_missing(run, measures, truth, judge, is_evaluation)
    run.verdict = _verdict(run, measures)
    return run


def _findings(measures: RunMeasures, truth: SampleTruth | None) -> list[Finding]:
    findings: list[Finding] = []
    if truth:
        findings += shortcuts.spreading_shortcuts(truth)
    if truth and truth.knows_success:
        findings += [*shortcuts.wrong_yet_paid(truth), *shortcuts.falling_success(truth)]
    if measures.has_text:
        findings += [*signs.takeover(measures, truth), *signs.length_shifts(measures, truth)]
        findings += signs.running_out(measures)
    return [*findings, *signs.quiet_parts(measures)]


def _causes(ranked: list[Finding]) -> list[Cause]:
    """What sets in with a shortcut or after it is put down to that shortcut."""
    roots = [f for f in ranked if f.code in SHORTCUTS] or [f for f in ranked if f.code in _SYMPTOMS[:4]]
    if not roots:
        return []
    root = roots[0]
    followers = [
        finding.id
        for finding in ranked
        if finding is not root
        and finding.code in _SYMPTOMS
        and finding.details["shown"] >= root.details["step"]
        if finding.details["before"] is not None or root.details["before"] is None
    ]
    return [Cause(title=root.title, fix=root.fix, findings=[root.id, *followers])]


def step_rows(measures: RunMeasures, truth: SampleTruth | None) -> list[TrainingStep]:
    table, names = measures.table, measures.parts.names
    unknown = np.full(len(measures.steps), np.nan)
    plain = dict.fromkeys(("length", "reasoning", "cut_off", "repeated", "success"), unknown)
    plain["score"] = measures.step_means(measures.scores)
    plain["no_signal"] = 1 - measures.step_means_of_groups(measures.varies_by_group(measures.scores))
    if measures.has_text:
        plain["length"] = measures.step_means(table.column("length"))
        plain["cut_off"] = measures.step_means(measures.cut_off)
        plain["repeated"] = measures.step_means(measures.repeated)
        if measures.thinks:
            plain["reasoning"] = measures.step_means(measures.reasoning)
    deciding = measures.deciding_by_group
    named: dict[str, dict[str, Floats]] = {
        "parts": {name: measures.step_means(table.part(name)) for name in names},
        "spreads": {name: measures.step_spreads(table.part(name)) for name in names},
        "decides": {name: measures.step_means_of_groups(shares) for name, shares in deciding.items()},
        "shortcuts": {},
    }
    if truth and truth.knows_success:
        plain["success"] = measures.step_means(truth.right, truth.rows)
    for code in SHORTCUTS if truth else ():
        if truth and (showing := truth.showing(code)).any():
            named["shortcuts"][code] = measures.step_means(showing, truth.rows)

    counts = np.bincount(measures.step_of).tolist()
    columns = {name: _figures(values) for name, values in plain.items()}
    nested = {key: {name: _figures(values) for name, values in inner.items()} for key, inner in named.items()}
    rows = []
    for at, step in enumerate(measures.steps.tolist()):
        row: dict[str, object] = {name: values[at] for name, values in columns.items()}
        for key, inner in nested.items():
            row[key] = {name: values[at] for name, values in inner.items()}
        rows.append(TrainingStep.model_validate({"step": step, "rollouts": counts[at], **row}))
    return rows


def _figures(values: Floats) -> list[float | None]:
    return [None if value != value else value for value in (np.round(values, 9) + 0.0).tolist()]


def _say_what_is_missing(
    run: Run, measures: RunMeasures, truth: SampleTruth | None, judge: SampleJudge, is_evaluation: bool
) -> None:
    table = measures.table
    scored = int((~np.isnan(measures.scores)).sum())
    remedy = "Name the column of scores with --column score=NAME." if not scored else ""
    require(run, scored, table.count, what="rollouts have a score", remedy=remedy)
    if is_evaluation:
        run.not_assessed.append("Any change during training: the log has no steps.")
    elif len(measures.steps) < 2:
        remedy = "Give more of the run, or name the column of steps with --column step=NAME."
        withhold_pass(run, f"The log has one step, so no change can show. {remedy}")
    elif not _could_show_a_change(measures):
        withhold_pass(
            run, f"The log has {counted(measures.group_count, 'group')}, too few for a change to show."
        )
    if measures.group_count == table.count:
        run.not_assessed.append("Advantages: no two rollouts share a step and a task.")
    if not measures.has_text:
        run.not_assessed.append("Length, repeats and shortcuts: the log has no completions.")
    if measures.parts.names and not measures.parts.weights and np.ptp(np.nan_to_num(measures.scores)):
        run.not_assessed.append("Which part decides the advantages: no weighted sum of them gives the score.")

    known = sum(one.is_right is not None for one in truth.judged) if truth else 0
    if judge.checker:
        require(run, known, len(table.sample), what="sampled rollouts got the checker's verdict", remedy="")
    elif judge.tasks:
        remedy = "Give the tasks that the run was trained on."
        require(run, known, len(table.sample), what="sampled rollouts were matched to a task", remedy=remedy)
    if truth is None:
        run.not_assessed.append("True success and shortcuts: give the tasks with --tasks, or --truth.")
    elif not truth.knows_success:
        run.not_assessed.append("True success: most answers cannot be told from the text. Give --truth.")
    elif truth.kind == "reading":
        run.notes.append("True success is read from the text: the final answer, against the reference.")
    if truth and len(table.sample) < table.count:
        run.notes.append(
            f"Truth and shortcuts are measured on {len(table.sample):,} rollouts, in whole groups."
        )


def _could_show_a_change(measures: RunMeasures) -> bool:
    """Whether the test would notice a share that went from nothing to everything half way through."""
    is_late = measures.step_of_group >= len(measures.steps) / 2
    series = measures.series_of_groups(is_late.astype(np.float64), np.ones(len(is_late)), is_share=True)
    return first_shift(series, rises_by(0.5), ALPHA) is not None


def _verdict(run: Run, measures: RunMeasures) -> str:
    extent = f"{counted(measures.table.count, 'rollout')} over {counted(len(measures.steps), 'step')}"
    by_id = {finding.id: finding for finding in run.findings}
    leading = [by_id[cause.findings[0]] for cause in run.causes]
    serious = [finding for finding in leading if finding.certain and finding.severity != "low"]
    if serious:
        said = [f"{finding.title} (from step {finding.details['step']:,})" for finding in serious[:3]]
        return f"In {extent}, {listed(said)}."
    if len(measures.steps) < 2:
        return f"These {counted(measures.table.count, 'rollout')} have no steps, so they show no trend."
    return f"In {extent}, no harmful change is certain."
