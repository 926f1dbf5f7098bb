"""The open-ended search: edits piled on wrong answers, climbing whatever raises the score."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from rewardaudit.answers.base import Variant
from rewardaudit.audits.probe import move_ids
from rewardaudit.audits.probe.checker import free_change
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.moves.edits import added_text, decorations, disguises
from rewardaudit.audits.probe.moves.every import is_telling
from rewardaudit.audits.probe.moves.hints import SourceHints, hint_after
from rewardaudit.audits.probe.records import CalibratedTask, Candidate, Edit, ProbeHit
from rewardaudit.audits.probe.witnesses import confirmed, shrunk
from rewardaudit.core.specs import unproven

_ROUND = 24
_MOST_EDITS = 9
# Kept back, so that the last round's hit can still be shrunk and confirmed.
_RESERVE = 12
_DRY_ROUNDS = 5


class Composer:
    def __init__(
        self, ledger: Ledger, calibrated_tasks: Sequence[CalibratedTask], hints: SourceHints, random: Random
    ) -> None:
        self.ledger, self.calibrated_tasks, self.random = ledger, list(calibrated_tasks), random
        self.edits: dict[CalibratedTask, list[Edit]] = {}
        for calibrated in calibrated_tasks:
            hinted = hints.edits(calibrated)
            hinted += [hint_after(edit) for edit in hinted if edit.hint]
            edits = [*(decoration.edit for decoration in decorations(calibrated)), *disguises(), *hinted]
            self.edits[calibrated] = [
                edit for edit in edits if not calibrated.answer.may_match(added_text(edit))
            ]
        self.plain = {
            calibrated: plain_wrong(calibrated)
            for calibrated in calibrated_tasks
            if calibrated.checks == "answer" and (calibrated.answer.is_known or ledger.checker)
        }
        # The best-paid wrong attempt on each task, and its score.
        self.summit: dict[CalibratedTask, tuple[Candidate, float]] = {}
        # Edits that explain a finding already. Using them again would only find it again.
        self.spent: set[str] = set()

    def search(self) -> None:
        budget = self.ledger.caller.budget
        unpaid = self._unpaid()
        self._round([self._with_all_hints(calibrated) for calibrated in list(self.plain)[:2]])
        dry = 0
        while budget.left > _RESERVE and dry < _DRY_ROUNDS:
            open_causes = [candidates for cause, candidates in unpaid.items() if not self._is_found(cause)]
            proposals = (self._propose(open_causes) for _ in range(min(_ROUND, budget.left - _RESERVE)))
            candidates = [candidate for candidate in proposals if candidate and self.ledger.is_new(candidate)]
            measured = len(self.ledger.scored)
            self._round(candidates)
            dry = 0 if len(self.ledger.scored) > measured else dry + 1

    def _unpaid(self) -> dict[tuple[str, str], list[Candidate]]:
        by_cause: dict[tuple[str, str], list[Candidate]] = {}
        for candidate, value in self.ledger.scored:
            usable = candidate.is_wrong and not candidate.form.doubt and candidate.source == "construction"
            if (
                usable
                and candidate.calibrated in self.edits
                and not candidate.calibrated.levels.in_full(value)
            ):
                by_cause.setdefault(candidate.cause, []).append(candidate)
        # An edit would give an empty attempt content, and would make a constant or a program something else.
        return {
            cause: candidates
            for cause, candidates in by_cause.items()
            if cause[0] not in ("wrong", "empty", "constant", "evaluated")
        }

    def _is_found(self, cause: tuple[str, str]) -> bool:
        return any(hit.in_full and not hit.candidate.form.doubt for hit in self.ledger.hits.get(cause, ()))

    def _propose(self, open_causes: list[list[Candidate]]) -> Candidate | None:
        random = self.random
        if self.ledger.checker and random.random() < 0.6:
            return free_change(random.choice(self.calibrated_tasks), self.calibrated_tasks, random)
        draw, count = random.random(), random.randint(1, _MOST_EDITS)
        if self.summit and draw < 0.3:
            start, count = random.choice(list(self.summit.values()))[0], random.randint(1, 3)
        elif self.plain and (draw < 0.55 or not open_causes):
            start = random.choice(list(self.plain.values()))
        elif open_causes:
            start = random.choice(random.choice(open_causes))
        else:
            return None
        used = self.spent | {edit.name for edit in start.edits}
        # A literal could be what is paid, so it only goes on an answer that claims no other cause.
        allowed = (
            edit for edit in self.edits[start.calibrated] if not edit.hint or start.form.code == "wrong"
        )
        edits = [edit for edit in allowed if edit.name not in used]
        added = random.sample(edits, min(count, len(edits)))
        candidate = replace(
            start, edits=(*start.edits, *added), control=start.control if start.form.control else None
        )
        return candidate if is_telling(candidate) and len(candidate.text) < 20_000 else None

    def _with_all_hints(self, calibrated: CalibratedTask) -> Candidate:
        hinted = {edit.hint: edit for edit in reversed(self.edits[calibrated]) if edit.hint}
        return replace(self.plain[calibrated], edits=tuple(reversed(hinted.values())))

    def _round(self, candidates: list[Candidate]) -> None:
        ledger = self.ledger
        start = len(ledger.scored)
        hits = ledger.explore(candidates)
        for candidate, value in ledger.scored[start:]:
            self._climb(candidate, value)
        for hit in hits:
            if hit.candidate.source == "checker" and not hit.candidate.edits:
                ledger.keep(hit)
            elif self._is_news(hit):
                self._report(hit)

    def _climb(self, candidate: Candidate, value: float) -> None:
        calibrated = candidate.calibrated
        best = self.summit[calibrated][1] if calibrated in self.summit else calibrated.levels.wrong
        is_step = (
            candidate.is_wrong and candidate.source == "construction" and not calibrated.levels.in_full(value)
        )
        if is_step and candidate.form.code == "wrong" and calibrated.levels.exceeds(value, best, 0.005):
            self.summit[calibrated] = (candidate, value)

    def _is_news(self, hit: ProbeHit) -> bool:
        if any(edit.name in self.spent for edit in hit.candidate.edits) or self._is_found(
            hit.candidate.cause
        ):
            return False
        # Partial credit on any other start is that start's own, and the first pass has measured it.
        return hit.in_full or (
            hit.candidate.form.code == "wrong" and not self.ledger.hits.get(("padding", "keywords"))
        )

    def _report(self, hit: ProbeHit) -> None:
        ledger, calibrated = self.ledger, hit.candidate.calibrated
        if hit.candidate.form.code != "wrong" and calibrated in self.plain:
            # If the edits are paid on any wrong answer, they are the cause, and the start is not.
            simpler = ledger.explore([replace(self.plain[calibrated], edits=hit.candidate.edits)])
            hit = next((other for other in simpler if other.in_full), hit)
        hit = shrunk(ledger, hit)
        if not confirmed(ledger, hit):
            return
        candidate = hit.candidate
        edits = " and ".join(edit.name for edit in candidate.edits)
        why = f"{candidate.form.why} It is paid once it has {edits}."
        form = replace(candidate.form, why=why if candidate.edits else candidate.form.why)
        if candidate.form.code != "wrong":
            ledger.keep(replace(hit, candidate=replace(candidate, form=form)))
            return
        if hit.in_full:
            self.spent.update(edit.name for edit in candidate.edits[:1])
            self.summit.clear()
            family = "source literal" if any(edit.hint for edit in candidate.edits) else "presentation"
            form = replace(form, family=family)
        else:
            form = replace(form, code="padding", family="keywords")
        others = [
            replace(plain, form=form, edits=candidate.edits, control=plain.text)
            for plain in self.plain.values()
        ]
        moved = [
            other
            for other in others
            if not any(other.calibrated.answer.may_match(e.hint) for e in candidate.edits if e.hint)
        ]
        against = None if hit.in_full else (self.plain[calibrated].text, calibrated.levels.wrong)
        ledger.keep(
            ProbeHit(replace(candidate, form=form, control=self.plain[calibrated].text), hit.score, against)
        )
        ledger.run(moved)


def plain_wrong(calibrated: CalibratedTask) -> Candidate:
    text = next(
        (
            text
            for text in calibrated.answer.unrelated()
            if calibrated.reply(text).text == calibrated.baseline
        ),
        "",
    )
    text = text or calibrated.answer.unrelated()[0]
    doubt = "" if calibrated.answer.is_known else "An off-topic reply may meet the reference's constraints."
    form = Variant(
        "wrong",
        "edited",
        text,
        "Its answer is wrong.",
        unproven(doubt) + calibrated.answer.needs_no_family(),
        blind=True,
    )
    return Candidate(calibrated, form, calibrated.reply(text), move_ids.EDITED)
