"""The words that a learned judge relies on. It knows only their hashes, so they are looked up in pairs."""

import numpy as np

from rewardaudit.audits.pairs.examine import ExaminedPairs
from rewardaudit.audits.pairs.source import PairSource
from rewardaudit.audits.pairs.terms import ReliedTerm, term_of
from rewardaudit.audits.pairs.tokens import phrase_hashes, tokenise
from rewardaudit.core.results.pairs import MarkingWords
from rewardaudit.readers.pairs import PreferencePair

# Words are named for the judge as a whole, and for at most this many of its flagged families.
FAMILIES_WITH_WORDS = 30
PAIRS_AT_ONCE = 200

# By judge and family.
WordsByJudge = dict[tuple[str, int | None], MarkingWords]


def words_relied_on(examined: ExaminedPairs) -> WordsByJudge:
    """For each learned judge, overall and where it is flagged, the words that mark either answer."""
    rows = [row for row in examined.table.rows if row.judge.learned]
    flagged = sorted((row for row in rows if row.family is not None and row.flagged), key=lambda row: row.p)
    shown = [row for row in rows if row.family is None] + flagged[:FAMILIES_WITH_WORDS]
    words: WordsByJudge = {}
    for judge, by_family in examined.scanned.relies_on.items():
        relied = {row.family: by_family[row.family] for row in shown if row.judge.name == judge}
        spelled = _spell_all(examined.source, judge, [term for some in relied.values() for term in some])
        for family, terms in relied.items():
            words[judge, family] = MarkingWords(
                chosen=[spelled[each.term] for each in terms if each.marks_chosen],
                rejected=[spelled[each.term] for each in terms if not each.marks_chosen],
            )
    return words


def _spell_all(source: PairSource, judge: str, terms: list[ReliedTerm]) -> dict[int, str]:
    """From the pairs that are still in memory, and only then by reading the files again."""
    holder = {each.term: each.pair for each in terms}
    found = _spell(judge, set(holder), list(source.remembered.values()))
    if missing := holder.keys() - found.keys():
        holders = source.fetch(holder[term] for term in missing)
        found |= _spell(judge, missing, list(holders.values()))
    return found


def _spell(judge: str, terms: set[int], pairs: list[PreferencePair]) -> dict[int, str]:
    """The words behind these terms, as far as the pairs' answers hold them."""
    found: dict[int, str] = {}
    for start in range(0, len(pairs), PAIRS_AT_ONCE):
        some = pairs[start : start + PAIRS_AT_ONCE]
        tokens = tokenise([text for pair in some for text in (pair.chosen, pair.rejected)])
        held = term_of(phrase_hashes(tokens) if judge == "phrases" else tokens.hashes)
        for term in terms - found.keys():
            for place in np.flatnonzero(held == term)[:1].tolist():
                found[term] = tokens.word(place)
                if judge == "phrases" and place not in tokens.offsets:
                    found[term] = f"{tokens.word(place - 1)} {found[term]}"
        if len(found) == len(terms):
            break
    return found
