"""One streaming pass over the pairs, which leaves a few numbers for each and no text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import numpy as np

from rewardaudit.audits.pairs.hygiene import beyond_claim
from rewardaudit.audits.pairs.judges import UNJUDGED, BatchTexts, ShortcutJudge, verdict_direction
from rewardaudit.audits.pairs.source import FamilyNumbers, NumberedBatch, PairSource
from rewardaudit.audits.pairs.terms import ReliedTerm, TermStore, count_terms
from rewardaudit.audits.pairs.tfidf import TfidfJudge
from rewardaudit.audits.pairs.tokens import Array, phrase_hashes
from rewardaudit.core.errors import InputError
from rewardaudit.core.progress import Progress
from rewardaudit.readers.cells import name_of
from rewardaudit.readers.columns import is_blank, values_at

RECORDED = "recorded"
DIRECTION = "direction"


@dataclass
class PairScan:
    """Every array has one item for each pair, in the order of the files."""

    families: list[str]
    family: Array
    # Pairs that share a prompt, or the user's group, share a unit.
    unit: Array
    file: Array
    number: Array
    # Hashes of the prompt and the two answers.
    text_hashes: Array
    beyond_claim: Array
    # By judge, and by model.
    picks: dict[str, Array]
    models: dict[str, Array] = field(default_factory=dict)
    # Where a judge's test rests on other picks than its accuracy.
    tested: dict[str, Array] = field(default_factory=dict)
    relies_on: dict[str, dict[int | None, list[ReliedTerm]]] = field(default_factory=dict)
    direction: Array | None = None

    @property
    def size(self) -> int:
        return len(self.family)


def scan(source: PairSource, judges: Sequence[ShortcutJudge], seed: int, progress: Progress) -> PairScan:
    names = {judge.name for judge in judges}
    families, tfidf = FamilyNumbers(source), TfidfJudge()
    parts: dict[str, list[Array]] = defaultdict(list)
    picks: dict[str, list[Array]] = defaultdict(list)
    _keep_freed_memory()
    with ExitStack() as stack:
        words, phrases = (stack.enter_context(closing(TermStore())) for _ in range(2))
        for part in source.parts():
            texts = BatchTexts(part.batch, bool(part.file.layout.labels))
            terms = count_terms(texts.tokens.hashes, texts.tokens.offsets)
            if "tfidf" in names:
                tfidf.count(terms)
            if names & {"tfidf", "learned"}:
                words.add(terms)
            if "phrases" in names:
                phrases.add(count_terms(phrase_hashes(texts.tokens), texts.tokens.offsets))
            for judge in judges:
                if judge.picks:
                    picks[judge.name].append(judge.picks(texts))
            if "verdict" in names:
                parts[DIRECTION].append(verdict_direction(texts))
            parts["beyond"].append(beyond_claim(terms, texts.tokens.offsets))
            for name, values in _columns(part, texts, families):
                parts[name].append(values)
            source.remember(part, parts["family"][-1])
            # The number of pairs is known only at the end, so the bar counts files.
            progress(
                f"Judging pairs ({part.start + part.batch.size:,} so far)", part.place, len(source.files)
            )
        if not parts:
            raise _nothing_read(source)

        # Each list is let go as it is joined, so that the two are never held whole at once.
        joined = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
        result = PairScan(
            families.names,
            joined["family"],
            _in_order_seen(joined.pop("unit")),
            joined["file"],
            joined["number"],
            joined["prints"],
            joined["beyond"],
            {name: np.concatenate(values) for name, values in picks.items()},
            direction=joined.get(DIRECTION),
        )
        if any(file.layout.scores for file in source.files):
            result.models[RECORDED] = joined[RECORDED]
        if "tfidf" in names:
            result.picks["tfidf"] = tfidf.picks(words)
        del tfidf
        for name, store in (("learned", words), ("phrases", phrases)):
            if name in names:
                from rewardaudit.audits.pairs.learned import learn

                progress("Training a judge", 0, 1)
                learned = learn(store, result.family, result.unit, seed)
                result.picks[name], result.tested[name], result.relies_on[name] = learned
    return result


def picks_by_score(chosen: Sequence[float] | Array, rejected: Sequence[float] | Array) -> Array:
    better, worse = np.array(chosen, float), np.array(rejected, float)
    picks = (better > worse).astype(np.int8) - (better < worse)
    return np.where(np.isnan(better) | np.isnan(worse), UNJUDGED, picks).astype(np.int8)


def _columns(part: NumberedBatch, texts: BatchTexts, families: FamilyNumbers) -> Iterator[tuple[str, Array]]:
    batch, layout = part.batch, part.file.layout
    text_hashes = texts.tokens.text_hashes.reshape(-1, 3)
    units = text_hashes[:, 0].copy()
    if layout.group:
        for place, group in enumerate(values_at(batch.row, layout.group)):
            if not is_blank(group):
                units[place] = hash(("group", name_of(group)))
    else:
        # With no prompt to share, only a repeat of the same two answers is the same unit.
        bare = np.flatnonzero(units == 0)
        units[bare] = text_hashes[bare, 1] + text_hashes[bare, 2]
    yield "prints", text_hashes
    yield "unit", units
    yield "family", families.of(part)
    yield "file", np.full(batch.size, part.place, np.int16)
    yield "number", np.array(batch.number, np.uint32)
    unscored = np.full(batch.size, UNJUDGED, np.int8)
    yield RECORDED, picks_by_score(*part.file.scores(batch)) if layout.scores else unscored


def _in_order_seen(hashes: Array) -> Array:
    """Numbers from 0 that, unlike Python's hashes, are the same in every process."""
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    numbers = np.empty(len(first), np.int32)
    numbers[np.argsort(first)] = np.arange(len(first))
    return numbers[inverse]


def _keep_freed_memory() -> None:
    """Once it has freed a large block, glibc stops mapping new pages for each batch's arrays."""
    np.empty(16 << 20, np.uint8)


def _nothing_read(source: PairSource) -> InputError:
    left_out = sum((file.left_out for file in source.files), Counter[str]())
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)
    return InputError(f"no row holds a pair with a winner ({reasons})", "Check the columns and labels.")
