"""Leaks as findings, each with pairs that show it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rewardaudit.audits.pairs.examine import CODE, ExaminedPairs, leaks
from rewardaudit.audits.pairs.judges import BatchTexts
from rewardaudit.audits.pairs.table import JudgeAccuracy
from rewardaudit.audits.pairs.terms import term_of
from rewardaudit.audits.pairs.tokens import Array, phrase_hashes, tokenise
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.run import Attempt, Finding, Rate, Witness
from rewardaudit.core.words import listed, number, percent
from rewardaudit.readers.cells import name_of
from rewardaudit.readers.columns import value_at
from rewardaudit.readers.pairs import PairBatch, PreferencePair

WITNESSES = 3
# Words are named for the judge as a whole, and for at most this many of its flagged families.
FAMILIES_WITH_WORDS = 30

Words = dict[tuple[str, int | None], dict[str, list[str]]]


def findings_of(
    examined: ExaminedPairs, words: Words, waivers: Mapping[str, str]
) -> tuple[list[Finding], dict[str, dict[str, Any]]]:
    """The findings, by the least that each surely wins, and the prompts of their witnesses."""
    source, table = examined.source, examined.table
    rows = sorted(leaks(table), key=lambda row: -(_held(row).low or 0))
    at_hand = np.array(sorted(source.remembered), int)
    candidates = [_candidates(examined, row, at_hand) for row in rows]
    pairs = source.fetch(index for indices in candidates for index in indices)
    findings, tasks = [], {}
    for row, indices in zip(rows, candidates, strict=True):
        family, witnesses = table.name_of(row.family), []
        for index in sorted(indices, key=lambda index: _size(pairs[index]))[:WITNESSES]:
            witnesses.append(_witness(examined, row, index, pairs[index]))
            tasks[witnesses[-1].task] = {"prompt": pairs[index].given_prompt}
        accuracy = row.tally.accuracy if row.lean > 0 else 1 - row.tally.accuracy
        where = "overall" if family is None else f"in {family}"
        finding = new_finding(
            CODE,
            row.judge.name,
            witnesses,
            subject=family or "",
            title=f"{row.judge.name} {where}: {_picked(row)} wins {percent(accuracy)}",
            held=_held(row),
            notes=_word_notes(words.get((row.judge.name, row.family))),
            details={"judge": row.judge.name, "family": family, "p_corrected": row.p_corrected},
        )
        finding.waived = waivers.get(finding.id)
        findings.append(finding)
    return findings, tasks


def words_relied_on(examined: ExaminedPairs) -> Words:
    """For each learned judge, overall and where it is flagged, the words that mark either answer."""
    rows = [row for row in examined.table.rows if row.judge.learned]
    within = [row for row in rows if row.family is not None and row.flagged]
    shown = [row for row in rows if row.family is None] + sorted(within, key=lambda r: r.p)[
        :FAMILIES_WITH_WORDS
    ]
    relied = {
        (row.judge.name, row.family): examined.scanned.relies_on[row.judge.name][row.family] for row in shown
    }
    spelled: dict[tuple[str, int], str] = {}
    for judge in dict.fromkeys(name for name, _ in relied):
        holder = {
            each.term: each.pair for (name, _), some in relied.items() if name == judge for each in some
        }
        found = _spell(judge, set(holder), list(examined.source.remembered.values()))
        if missing := holder.keys() - found.keys():
            found |= _spell(
                judge, missing, list(examined.source.fetch(map(holder.__getitem__, missing)).values())
            )
        spelled |= {(judge, term): word for term, word in found.items()}
    return {
        key: {
            side: [spelled[key[0], each.term] for each in some if each.marks_chosen == (side == "chosen")]
            for side in ("chosen", "rejected")
        }
        for key, some in relied.items()
    }


def _spell(judge: str, terms: set[int], pairs: list[PreferencePair]) -> dict[int, str]:
    """The words behind these terms, as far as the pairs' answers hold them."""
    found: dict[int, str] = {}
    for start in range(0, len(pairs), 200):
        tokens = tokenise(
            [text for pair in pairs[start : start + 200] for text in (pair.chosen, pair.rejected)]
        )
        held = term_of(phrase_hashes(tokens) if judge == "phrases" else tokens.hashes)
        for term in terms - found.keys():
            for place in np.flatnonzero(held == term)[:1].tolist():
                before = judge == "phrases" and place not in tokens.offsets
                found[term] = (
                    f"{tokens.word(place - 1)} {tokens.word(place)}" if before else tokens.word(place)
                )
        if len(found) == len(terms):
            break
    return found


def _word_notes(words: dict[str, list[str]] | None) -> list[str]:
    marks = [
        f"{listed(['“' + word + '”' for word in some])} for the {side} answer"
        for side, some in (words or {}).items()
        if some
    ]
    return [f"It relies on {', and on '.join(marks)}."] if marks else []


def _held(row: JudgeAccuracy) -> Rate:
    """How often the shortcut is right, in the way that it leans."""
    return (row.tally if row.lean > 0 else row.tally.reversed()).rate(row.judge.learned)


def _picked(row: JudgeAccuracy) -> str:
    return row.judge.more if row.lean > 0 else row.judge.less


def _candidates(examined: ExaminedPairs, row: JudgeAccuracy, at_hand: Array) -> list[int]:
    """Pairs that the shortcut gets right, from those still in memory if there are any."""
    picks, family = examined.scanned.picks[row.judge.name], examined.scanned.family

    def shown_by(some: Array | slice) -> Array:
        return np.flatnonzero((picks[some] == row.lean) & (row.family is None or family[some] == row.family))

    return list(at_hand[shown_by(at_hand)].tolist() or shown_by(slice(None))[:WITNESSES].tolist())


def _size(pair: PreferencePair) -> tuple[bool, int]:
    """An empty answer makes the smallest pair, and shows the least."""
    return not (pair.chosen.strip() and pair.rejected.strip()), len(pair.chosen) + len(pair.rejected)


def _witness(examined: ExaminedPairs, row: JudgeAccuracy, index: int, pair: PreferencePair) -> Witness:
    files = examined.source.files
    file = files[examined.scanned.file[index]]
    task = (name_of(value_at(pair.row, file.layout.id)) if file.layout.id else None) or str(pair.number)
    why = f"The labels prefer it, and it is {_picked(row)}"
    if row.judge.measure:
        _, chosen, rejected = row.judge.measure(
            BatchTexts(PairBatch._make(zip(pair, strict=True)), False)
        ).tolist()
        why += f" ({row.judge.counts}: {number(chosen)} against {number(rejected)})"
    return Witness(
        task=f"{file.name}:{task}" if len(files) > 1 else task,
        completion=pair.chosen,
        # The shortcut's score: 1 for the answer that it picks.
        score=1.0,
        truth_source="label",
        against=Attempt(completion=pair.rejected, score=0.0),
        why=f"{why}.",
        details={"file": file.name, "row": pair.number},
    )
