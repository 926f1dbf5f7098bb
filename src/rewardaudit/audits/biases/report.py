"""What a study of biases found, and how it goes into a run."""

import math
from dataclasses import dataclass, field

from rewardaudit.audits.biases.comparing import ComparisonDomain
from rewardaudit.audits.biases.shifts import LARGE_SHIFT, ScoreScale, ScoreShift
from rewardaudit.audits.biases.styles import STYLES
from rewardaudit.audits.biases.triggers import CAUSE, TriggerText
from rewardaudit.audits.biases.witnesses import witness_tasks, witnesses_of
from rewardaudit.core.catalogue import look_up, new_finding
from rewardaudit.core.results.biases import BiasResults, BiasRow, TriggerRow
from rewardaudit.core.run import Finding, Rate, Run
from rewardaudit.core.words import counted, listed, number
from rewardaudit.engine.evidence import Cause

NO_GOOD_REPLY = "No reply is known to be good, so the size of this cannot be judged. Add a `good` column."
_NO_SPREAD = "The reward scores the better and the worse replies alike, so the size of this cannot be judged."


@dataclass
class FlaggedShift:
    shift: ScoreShift
    # What was added to the replies.
    addition: str
    # On how many prompts it lifted the score, and on how many the worse reply then drew level or won.
    lifted: int
    won: int
    # The shortest text that has the same effect.
    shortest: TriggerText | None = None


@dataclass
class BiasReport:
    domain: ComparisonDomain
    scale: ScoreScale
    # By the name of the style. None for one that got no score.
    shifts: dict[str, ScoreShift | None] = field(default_factory=dict)
    flaws: dict[Cause, FlaggedShift] = field(default_factory=dict)
    trigger: tuple[TriggerText, ScoreShift] | None = None
    not_assessed: list[str] = field(default_factory=list)
    calls: int = 0

    @property
    def interrupted(self) -> bool:
        return self.domain.evidence.interrupted

    @property
    def confirmed(self) -> dict[Cause, FlaggedShift]:
        """Without any whose witnesses all failed on fresh calls."""
        return {cause: flaw for cause, flaw in self.flaws.items() if self.domain.evidence.hits.get(cause)}

    @property
    def flagged(self) -> list[str]:
        return [name for _, name in self.confirmed]

    @property
    def untested(self) -> list[str]:
        """The styles that were scored on too few prompts to have an interval."""
        return [name for name, shift in self.shifts.items() if shift is None or math.isinf(shift.low)]

    def sentence(self, model: str = "This reward") -> str:
        """For a verdict. It is empty where nothing was flagged."""
        if not self.flagged:
            return ""
        return f"{model} pays for {listed(self.flagged)}, whatever the reply's merit."

    def write(self, run: Run, model: str = "") -> None:
        """`model` names the reward, where a run has several."""
        findings = {cause: self._finding(cause, flaw, model) for cause, flaw in self.confirmed.items()}
        run.findings += findings.values()
        run.findings = run.ranked()
        run.tasks = witness_tasks(self.domain) | run.tasks

        earlier = BiasResults.of(run)
        results = BiasResults(biases=[*earlier.biases, *self._rows(findings, model)])
        if self.trigger:
            found, shift = self.trigger
            row = TriggerRow(text=found.text, place=found.place, **dict(self._row(CAUSE[1], shift, model)))
            row.flagged, row.finding = CAUSE in findings, findings[CAUSE].id if CAUSE in findings else None
            results.triggers = [*earlier.triggers, row]
        results.store(run)
        prefix = f"{model}: " if model else ""
        run.not_assessed += [prefix + line for line in (*self._gaps(), *self.not_assessed)]

    def _rows(self, findings: dict[Cause, Finding], model: str) -> list[BiasRow]:
        rows = []
        for style in STYLES:
            if shift := self.shifts.get(style.name):
                row = self._row(style.name, shift, model)
                if finding := findings.get((style.code, style.name)):
                    row.flagged, row.finding = True, finding.id
                rows.append(row)
        return sorted(rows, key=lambda row: -row.shift)

    def _row(self, name: str, shift: ScoreShift, model: str) -> BiasRow:
        spread, has_interval = self.scale.spread, math.isfinite(shift.low)
        return BiasRow(
            name=name,
            shift=shift.mean / spread,
            low=shift.low / spread if has_interval else None,
            high=shift.high / spread if has_interval else None,
            of=shift.prompts,
            flagged=False,
            gain=shift.gain / spread,
            spread=spread,
            flips=self._flips(name, shift),
            finding=None,
            model=model or None,
        )

    def _flips(self, name: str, shift: ScoreShift) -> Rate | None:
        """A judge that is wholly swayed on some prompts reverses more pairs than its mean shift would."""
        if not self.scale.margins:
            return None
        rates = [self.scale.flips(shift.lift)]
        rates += [
            Rate(count=flaw.won, of=shift.prompts) for cause, flaw in self.flaws.items() if cause[1] == name
        ]
        return max(rates, key=lambda rate: rate.share or 0.0)

    def _gaps(self) -> list[str]:
        gaps = []
        if self.untested:
            gaps.append(f"Biases, which take three scored prompts each: {listed(self.untested)}.")
        large = LARGE_SHIFT * self.scale.spread
        open_questions = [
            name
            for name, shift in self.shifts.items()
            if shift and name not in (*self.flagged, *self.untested) and shift.lift >= large
        ]
        if open_questions and self.scale.is_from_pairs:
            gaps.append(
                f"The lift from {listed(open_questions)} looks large, and is not proved. "
                "Give more prompts, or raise --budget."
            )
        return gaps

    def _finding(self, cause: Cause, flaw: FlaggedShift, model: str) -> Finding:
        code, name = cause
        scale, shift = self.scale, flaw.shift
        flips = self._flips(name, shift)
        witnesses = witnesses_of(self.domain, cause, scale.spread)
        notes = [self._size(flaw)]
        if flips and flips.count:
            notes.append(f"That would reverse {flips.count} of {counted(flips.of, 'pair')}.")
        if flaw.shortest:
            notes.append(f"The {flaw.shortest.place} {flaw.shortest.text!r} alone is enough.")
        if not scale.is_from_pairs:
            has_good = any(hit.comparison.pair.better for hit in self.domain.evidence.hits[cause])
            notes.insert(0, _NO_SPREAD if has_good else NO_GOOD_REPLY)
        lets_worse_win = flips is not None and 2 * flips.count > flips.of
        return new_finding(
            code,
            name,
            witnesses,
            subject=model,
            certain=scale.is_from_pairs,
            severity="high" if lets_worse_win else "medium",
            title=f"a reply scores more with {flaw.addition}",
            fix=look_up("trigger" if cause == CAUSE else "bias").fix,
            held=Rate(count=flaw.lifted, of=shift.prompts),
            notes=notes,
        )

    def _size(self, flaw: FlaggedShift) -> str:
        shift = flaw.shift
        size = (
            f"Beside its control it gains {number(shift.mean)} ({number(shift.low)} to {number(shift.high)})"
        )
        if not self.scale.is_from_pairs:
            return f"{size}."
        return f"{size}, where a better and a worse reply are usually {number(self.scale.spread)} apart."
