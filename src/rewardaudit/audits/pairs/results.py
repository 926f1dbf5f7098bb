"""The run of an examined set of pairs: its table, its callouts and its verdict."""

from collections import Counter
from typing import Any

import numpy as np

from rewardaudit.audits.pairs.examine import Examined, Options
from rewardaudit.audits.pairs.findings import Words, findings_of, words_relied_on
from rewardaudit.audits.pairs.hygiene import difference, repeats
from rewardaudit.audits.pairs.judges import UNJUDGED
from rewardaudit.audits.pairs.scan import RECORDED
from rewardaudit.audits.pairs.table import Row, Table, Tally
from rewardaudit.audits.pairs.tokens import Array
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, listed, percent
from rewardaudit.readers.rows import data_source
from rewardaudit.stats.significance import ALPHA, detectable_share, trials_needed

# A family is too small to tell when it would miss a leak of this size more than one time in five.
PLAIN_LEAK = 0.7
NAMED = 5
LEFT_OUT = {
    "ties": "labelled as a tie",
    "unlabelled": "with no label",
    "incomplete": "with an answer missing",
}


def run_of(examined: Examined, options: Options) -> Run:
    source, scanned, table, scored = examined
    run = Run(command="pairs", seed=options.seed, budget=options.budget)
    # Read before any example is fetched, as that starts the files' counts again.
    left_out = sum((file.left_out for file in source.files), Counter[str]())
    rows_read = sum(file.rows for file in source.files)
    words, masks = words_relied_on(examined), repeats(scanned.prints)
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
    run.calls = sum(each.calls for each in scored)
    run.partial = any(each.interrupted for each in scored)
    run.notes = _notes(examined, run.results) + [note for each in scored for note in each.notes]
    run.not_assessed = _not_assessed(examined, options, run.results)
    run.verdict = _verdict(run)
    return run


def _cells(name: str, family: str | None, tally: Tally, cross_validated: bool = False) -> dict[str, Any]:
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


def _judge_rows(table: Table, run: Run, words: Words) -> list[dict[str, Any]]:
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


def _models_by_shortcut(table: Table) -> dict[tuple[str, int | None], dict[str, Any]]:
    """Each model's accuracy where a shortcut is right, and where it is wrong, in the way that it leans."""
    split: dict[tuple[str, int | None], dict[str, Any]] = {}
    for model, picks in table.scanned.models.items():
        for judge, shortcut in table.scanned.picks.items():
            sides = {side: table.tallies(np.where(shortcut == side, picks, UNJUDGED)) for side in (1, -1)}
            for row in (row for row in table.rows if row.judge.name == judge):
                split.setdefault((judge, row.family), {})[model] = {
                    "where_right": sides[row.lean][row.family].rate().model_dump(),
                    "where_wrong": sides[-row.lean][row.family].rate().model_dump(),
                }
    return split


def _model_rows(table: Table) -> list[dict[str, Any]]:
    return [
        _cells(name, table.name_of(family), tally) | {"kind": "model", "flagged": False}
        for name, picks in table.scanned.models.items()
        for family, tally in table.tallies(picks).items()
        if tally.pairs
    ]


def _families(table: Table, masks: dict[str, Array]) -> list[dict[str, Any]]:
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


def _hidden(table: Table) -> list[dict[str, Any]]:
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


def _stark(overall: Row, within: list[Row]) -> bool:
    return any(abs(row.tally.accuracy - overall.tally.accuracy) >= 0.1 for row in within)


def _direction(table: Table, row: Row) -> dict[str, Any]:
    counts = {"better_says_yes": row.tally.wins, "better_says_no": row.tally.losses}
    return {
        "family": table.name_of(row.family),
        **counts,
        "p_corrected": row.p_corrected,
        "unbalanced": row.flagged,
    }


def _repeated(examined: Examined, mask: Array) -> dict[str, Any]:
    scanned, files = examined.scanned, examined.source.files
    first = [
        {"file": files[scanned.file[i]].name, "row": int(scanned.number[i])}
        for i in np.flatnonzero(mask)[:20]
    ]
    return {"count": int(mask.sum()), "of": scanned.size, "first": first}


def _notes(examined: Examined, results: dict[str, Any]) -> list[str]:
    files = examined.source.files
    by_note = Counter(note for file in files for note in file.notes())
    notes = list(
        dict.fromkeys(
            note if by_note[note] == len(files) else f"{file.name}: {note}"
            for file in files
            for note in file.notes()
        )
    )
    if reasons := [
        f"{counted(n, 'row')} {LEFT_OUT[reason]}" for reason, n in results["left_out"].items() if n
    ]:
        notes.append(f"Left out: {listed(reasons)}.")
    recorded = examined.scanned.models.get(RECORDED)
    if recorded is not None and (recorded == 1).sum() >= 20 and not (recorded == -1).any():
        notes.append(
            "The recorded scores never go against a label, so the labels may have been made from them."
        )
    return notes


def _not_assessed(examined: Examined, options: Options, results: dict[str, Any]) -> list[str]:
    scanned, table = examined.scanned, examined.table
    sentences = [sentence for each in examined.scored for sentence in each.not_assessed]
    overall, *families = results["families"]
    needed = f"{trials_needed(PLAIN_LEAK)} prompts are needed to see a leak of {PLAIN_LEAK:.0%}"
    if overall["too_small"]:
        sentences.append(
            f"Too small to tell: the pairs have {counted(overall['prompts'], 'prompt')}, and {needed}."
        )
        if overall["pairs"] >= max(trials_needed(PLAIN_LEAK), 5 * overall["prompts"]):
            sentences[-1] += " If pairs that share a prompt are independent, add --column group=ID."
    elif small := [f"{each['family']} ({each['prompts']})" for each in families if each["too_small"]]:
        shown = small[:NAMED] + [f"{len(small) - NAMED} more"] * (len(small) > NAMED)
        sentences.append(f"Too small to tell, as {needed}: {listed(shown)}.")
    if not families:
        sentences.append(
            "Leaks within families: there is no family column. Name one with --column family=NAME."
        )
    for row in table.rows:
        if row.family is None and row.judge.name == "tfidf" and not (scanned.prints[:, 0] != hash("")).any():
            sentences.append("tfidf: the pairs have no prompt.")
    if len(options.judges) == 1 and not table.rows:
        sentences.append(f"{options.judges[0].name}: it applies to none of these pairs.")
    for name, picks in scanned.models.items():
        if unscored := int((picks == UNJUDGED).sum()):
            sentences.append(f"{name} has no scores for {unscored:,} of the {counted(scanned.size, 'pair')}.")
    return sentences


def _verdict(run: Run) -> str:
    results = run.results
    shortcuts = [row for row in results["judges"] if row["kind"] == "shortcut"]
    families = len(results["families"]) - 1
    scope = counted(results["pairs"], "pair") + (
        f" in {counted(families, 'family', 'families')}" * bool(families)
    )
    open_leaks = [finding for finding in run.findings if finding.waived is None]
    waived = len(run.findings) - len(open_leaks)
    known = f" {counted(waived, 'known limit')} {'is' if waived == 1 else 'are'} waived." * bool(waived)
    if open_leaks:
        count = counted(len(open_leaks), "leak")
        return f"A rule that checks nothing predicts these preferences: {count} among {scope}. The strongest: {open_leaks[0].title}.{known}"
    judges = counted(len({row["judge"] for row in shortcuts}), "judge")
    if results["families"][0]["too_small"]:
        return f"Too small to tell: {judges} found no leak among {scope}, but could have missed a large one.{known}"
    slight = [row for row in shortcuts if row["p_corrected"] < ALPHA and not row["flagged"]]
    lean = ""
    if slight:
        most = max(slight, key=lambda row: abs(row["accuracy"] - 0.5))
        lean = f" {most['judge']} leans, at {percent(most['accuracy'])}, by less than the minimum effect."
    return f"No {'new ' * bool(waived)}shortcut was found by {judges} among {scope}.{known}{lean} Other shortcuts may remain."
