"""The table of biases: every style on a few prompts, then the likeliest on many more.

Each interval is at the level that Bonferroni's rule gives for the whole table. A style that is followed up
is judged once, on all its prompts, and one that is not is too small to flag. So looking twice adds no
false alarms.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from rewardaudit.audits.biases.comparing import (
    ComparisonDomain,
    ComparisonPhase,
    ReplyComparison,
    ReplyPair,
    measuring,
)
from rewardaudit.audits.biases.shifts import LEAST_PROMPTS, ScoreScale, ScoreShift, scale_of, shift_of
from rewardaudit.audits.biases.styles import STYLES, WORDINGS, ReplyStyle
from rewardaudit.stats.significance import ALPHA

_STAGE = "Measuring biases"
# A prompt's two replies, each style, and three controls.
_CALLS_FOR_ALL_STYLES = 2 + len(STYLES) + 3
_FIRST_LOOK_SHARE = 0.55
_MOST_FIRST_TRIALS = 40
_MOST_TRIALS = 100
# A style is followed up if its first lift is this share of one that would matter.
_PROMISING = 0.4
_MOST_FOLLOWED = 4


@dataclass
class StyleTrials:
    style: ReplyStyle
    # By the number of the wording.
    by_wording: dict[int, list[ReplyComparison]] = field(default_factory=dict)

    @property
    def comparisons(self) -> list[ReplyComparison]:
        return [comparison for same in self.by_wording.values() for comparison in same]

    def add(self, trials: Sequence[tuple[ReplyPair, int]]) -> Iterator[ReplyComparison]:
        style = self.style
        for pair, wording in trials:
            changed, control, added = style.apply(pair.restyled, wording)
            if added and not pair.may_add(added):
                continue
            rivals = ((pair.task, pair.restyled), (pair.task, control))
            why = f"It is the same reply with {style.addition}."
            comparison = ReplyComparison((style.code, style.name), pair, (pair.task, changed), rivals, why)
            self.by_wording.setdefault(wording, []).append(comparison)
            yield comparison


class BiasTable:
    def __init__(
        self, domain: ComparisonDomain, pairs: Sequence[ReplyPair], margins: Sequence[float]
    ) -> None:
        self.domain, self.pairs, self.margins = domain, pairs, margins
        self.rows = [StyleTrials(style) for style in STYLES]

    @property
    def scale(self) -> ScoreScale:
        return scale_of(self.domain, self.pairs, self.margins)

    def shift(self, row: StyleTrials) -> ScoreShift | None:
        return shift_of(self.domain, row.comparisons, ALPHA / len(STYLES))

    def is_flaw(self, row: StyleTrials, scale: ScoreScale) -> bool:
        """It must still lift the score without its best wording, or that phrase is the cause."""
        shift = self.shift(row)
        if shift is None or not shift.is_flaw(scale):
            return False
        ranked = self.wordings_by_lift(row)
        others = [comparison for wording in ranked[1:] for comparison in row.by_wording[wording]]
        without_best = shift_of(self.domain, others, ALPHA)
        return without_best is not None and without_best.lift >= shift.lift / 3

    def wordings_by_lift(self, row: StyleTrials) -> list[int]:
        shifts = {wording: shift_of(self.domain, same, ALPHA) for wording, same in row.by_wording.items()}
        lifts = {wording: shift.lift for wording, shift in shifts.items() if shift}
        return sorted(lifts, key=lambda wording: -lifts[wording])

    def measure(self, calls: int) -> Iterator[ComparisonPhase]:
        trials = self._trials()
        affordable = int(calls * _FIRST_LOOK_SHARE) // _CALLS_FOR_ALL_STYLES
        first = list(islice(trials, min(_MOST_FIRST_TRIALS, max(LEAST_PROMPTS, affordable))))
        yield from measuring(_STAGE, [comparison for row in self.rows for comparison in row.add(first)])

        promising = self._promising()
        # The pair itself, and then a change and its control for each style.
        calls_a_trial = 2 + 2 * len(promising)
        affordable = max(0, calls - len(first) * _CALLS_FOR_ALL_STYLES) // calls_a_trial
        further = list(islice(trials, min(_MOST_TRIALS - len(first), affordable)))
        yield from measuring(_STAGE, [comparison for row in promising for comparison in row.add(further)])

    def _trials(self) -> Iterator[tuple[ReplyPair, int]]:
        """Every prompt gets one wording before any gets a second."""
        for turn in range(WORDINGS):
            for place, pair in enumerate(self.pairs):
                yield pair, (place + turn) % WORDINGS

    def _promising(self) -> list[StyleTrials]:
        """Judged by the control alone, since noise in the unchanged reply would hide every style at once."""
        scale = self.scale
        shifts = [(shift.mean, row) for row in self.rows if (shift := self.shift(row))]
        shifts.sort(key=lambda entry: -entry[0])
        promising = [row for mean, row in shifts if scale.matters(mean / _PROMISING)]
        return promising[:_MOST_FOLLOWED]
