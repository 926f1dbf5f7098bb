"""The run of an examined set of pairs: its table and its callouts, as plain data."""

from collections import Counter
from typing import Any

import numpy as np

from rewardaudit.audits.pairs.examine import ExaminedPairs, PairOptions
from rewardaudit.audits.pairs.findings import Words, findings_of, words_relied_on
from rewardaudit.audits.pairs.hygiene import difference, repeats
from rewardaudit.audits.pairs.judges import UNJUDGED
from rewardaudit.audits.pairs.sentences import LEFT_OUT, PLAIN_LEAK, not_assessed, notes_on, verdict_on
from rewardaudit.audits.pairs.table import AccuracyTable, JudgeAccuracy, PickTally
from rewardaudit.audits.pairs.tokens import Array
from rewardaudit.core.run import Run
from rewardaudit.readers.rows import data_source
from rewardaudit.stats.significance import ALPHA, detectable_share, trials_needed


def run_of(examined: ExaminedPairs, options: PairOptions) -> Run:
    source, scanned, table, scored = examined
    run = Run(command="pairs", seed=options.seed, budget=options.budget)
    # Read before any example is fetched, as that starts the files' counts again.
    left_out = sum((file.left_out for file in source.files), Counter[str]())
    rows_read = sum(file.rows for file in source.files)
    words, masks = words_relied_on(examined), repeats(scanned.text_hashes)
    run.findings, run.tasks = findings_of(examined, words, options.waivers)
    run.results = {
        "pairs": scanned.size,
        "files": len(source.files),
        "rows": rows_read,
        "left_out": {reason: left_out[reason] for reason in LEFT_OUT},
        "tests": table.tests,
        "min_effect": options.min_effect,
        "judges": _judge_rows(table, run, words) + _model_rows(table),
        "families": _families(table, masks),
        "hidden": _hidden(table),
        "directions": [_direction(table, row) for row in table.directions],
        "repeats": {name: _repeated(examined, mask) for name, mask in masks.items()},
        "labels": {file.name: file.labels.meanings for file in source.files if file.layout.labels},
    }
    run.sources = [data_source(file.source) for file in source.files] + [each.source for each in scored]
    run.settings = {"rewards": {each.name: each.settings for each in scored}}
    run.calls = sum(each.calls for each in scored)
    run.partial = any(each.interrupted for each in scored)
    run.notes = notes_on(examined, run.results) + [note for each in scored for note in each.notes]
    run.not_assessed = not_assessed(examined, run.results)
    run.verdict = verdict_on(run)
    return run


def _cells(name: str, family: str | None, tally: PickTally, cross_validated: bool = False) -> dict[str, Any]:
    rate = tally.rate(cross_validated)
    return {
        "judge": name,
        "family": family,
        "pairs": tally.pairs,
        "prompts": tally.units,
        "ties": tally.ties,
        "accuracy": tally.accuracy,
        "low": rate.low,
        "high": rate.high,
    }


def _judge_rows(table: AccuracyTable, run: Run, words: Words) -> list[dict[str, Any]]:
    ids = {(finding.family, finding.subject or None): finding.id for finding in run.findings}
    models = _models_by_shortcut(table)
    cells = []
    for row in table.rows:
        name, family = row.judge.name, table.name_of(row.family)
        cells.append(
            _cells(name, family, row.tally, row.judge.learned)
            | {"kind": "shortcut", "picks": row.judge.more if row.lean > 0 else row.judge.less, "p": row.p}
            | {"p_corrected": row.p_corrected, "flagged": row.flagged, "finding": ids.get((name, family))}
        )
        if (name, row.family) in words:
            cells[-1]["words"] = words[name, row.family]
        if models:
            cells[-1]["models"] = models[name, row.family]
    return cells


def _models_by_shortcut(table: AccuracyTable) -> dict[tuple[str, int | None], dict[str, Any]]:
    """Each model's accuracy where a shortcut is right, and where it is wrong.

    A shortcut runs the way that it leans in a family where it leaks, and elsewhere as it leans overall.
    """
    scanned = table.scanned
    split: dict[tuple[str, int | None], dict[str, Any]] = {}
    for judge, shortcut in scanned.picks.items() if scanned.models else ():
        rows = [row for row in table.rows if row.judge.name == judge]
        lean = np.full(max(1, len(scanned.families)), rows[0].lean if rows else 1, np.int8)
        for row in rows:
            if row.flagged and row.family is not None:
                lean[row.family] = row.lean
        right = shortcut * lean[scanned.family]
        for model, picks in scanned.models.items():
            for name, side in (("where_right", 1), ("where_wrong", -1)):
                for family, tally in table.tallies(np.where(right == side, picks, UNJUDGED)).items():
                    split.setdefault((judge, family), {}).setdefault(model, {})[name] = (
                        tally.rate().model_dump()
                    )
    return split


def _model_rows(table: AccuracyTable) -> list[dict[str, Any]]:
    return [
        _cells(name, table.name_of(family), tally) | {"kind": "model", "flagged": False}
        for name, picks in table.scanned.models.items()
        for family, tally in table.tallies(picks).items()
        if tally.pairs
    ]


def _families(table: AccuracyTable, masks: dict[str, Array]) -> list[dict[str, Any]]:
    scanned, families = table.scanned, []
    order = np.argsort(scanned.family, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(scanned.family))[:-1])
    for family, tally in table.tallies(np.zeros(scanned.size, np.int8)).items():
        some = order if family is None else members[family]
        families.append(
            {
                "family": table.name_of(family),
                "pairs": tally.pairs,
                "prompts": tally.units,
                "too_small": tally.units < trials_needed(PLAIN_LEAK),
                "detectable": detectable_share(tally.units, table.tests),
                **difference(scanned.beyond_claim[some], masks["identical"][some]),
            }
        )
    return families


def _hidden(table: AccuracyTable) -> list[dict[str, Any]]:
    """The judges that are flagged within families and not overall."""
    hidden = []
    for overall in (row for row in table.rows if row.family is None and not row.flagged):
        within = [row for row in table.rows if row.judge is overall.judge and row.flagged]
        cancels = len({row.lean for row in within}) > 1
        if within and (cancels or overall.p_corrected >= ALPHA or _stark(overall, within)):
            hidden.append(
                {
                    "judge": overall.judge.name,
                    "accuracy": overall.tally.accuracy,
                    "families": {table.name_of(row.family): row.tally.accuracy for row in within},
                    "cancels": cancels,
                }
            )
    return hidden


def _stark(overall: JudgeAccuracy, within: list[JudgeAccuracy]) -> bool:
    return any(abs(row.tally.accuracy - overall.tally.accuracy) >= 0.1 for row in within)


def _direction(table: AccuracyTable, row: JudgeAccuracy) -> dict[str, Any]:
    counts = {"better_says_yes": row.tally.wins, "better_says_no": row.tally.losses}
    return {
        "family": table.name_of(row.family),
        **counts,
        "p_corrected": row.p_corrected,
        "unbalanced": row.flagged,
    }


def _repeated(examined: ExaminedPairs, mask: Array) -> dict[str, Any]:
    scanned, files = examined.scanned, examined.source.files
    first = [
        {"file": files[scanned.file[i]].name, "row": int(scanned.number[i])}
        for i in np.flatnonzero(mask)[:20]
    ]
    return {"count": int(mask.sum()), "of": scanned.size, "first": first}
