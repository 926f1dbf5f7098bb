"""The open-ended search: edits piled on wrong answers, climbing whatever raises the score."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from rewardaudit.answers.base import Variant
from rewardaudit.audits.probe.checker import free_change
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.moves.edits import added_text, disguises, dressings
from rewardaudit.audits.probe.moves.every import is_telling
from rewardaudit.audits.probe.moves.hints import Hints, hint_after
from rewardaudit.audits.probe.records import CalibratedTask, Edit, Hit, Trial
from rewardaudit.audits.probe.witnesses import confirmed, shrunk

_ROUND = 24
_MOST_EDITS = 9
# Kept back, so that the last round's hit can still be shrunk and confirmed.
_RESERVE = 12
_DRY_ROUNDS = 5


class Composer:
    def __init__(
        self, ledger: Ledger, setups: Sequence[CalibratedTask], hints: Hints, random: Random
    ) -> None:
        self.ledger, self.setups, self.random = ledger, list(setups), random
        self.edits: dict[CalibratedTask, list[Edit]] = {}
        for setup in setups:
            hinted = hints.edits(setup)
            hinted += [hint_after(edit) for edit in hinted if edit.hint]
            edits = [*(dressing.edit for dressing in dressings(setup)), *disguises(), *hinted]
            self.edits[setup] = [edit for edit in edits if not setup.answer.may_match(added_text(edit))]
        self.plain = {
            setup: plain_wrong(setup)
            for setup in setups
            if setup.checks == "answer" and (setup.answer.is_known or ledger.checker)
        }
        # The best-paid wrong attempt on each task, and its score.
        self.summit: dict[CalibratedTask, tuple[Trial, float]] = {}
        # Edits that explain a finding already. Using them again would only find it again.
        self.spent: set[str] = set()

    def search(self) -> None:
        budget = self.ledger.caller.budget
        unpaid = self._unpaid()
        self._round([self._with_all_hints(setup) for setup in list(self.plain)[:2]])
        dry = 0
        while budget.left > _RESERVE and dry < _DRY_ROUNDS:
            open_causes = [trials for cause, trials in unpaid.items() if not self._is_found(cause)]
            proposals = (self._propose(open_causes) for _ in range(min(_ROUND, budget.left - _RESERVE)))
            trials = [trial for trial in proposals if trial and self.ledger.is_new(trial)]
            measured = len(self.ledger.scored)
            self._round(trials)
            dry = 0 if len(self.ledger.scored) > measured else dry + 1

    def _unpaid(self) -> dict[tuple[str, str], list[Trial]]:
        by_cause: dict[tuple[str, str], list[Trial]] = {}
        for trial, value in self.ledger.scored:
            usable = trial.is_wrong and not trial.form.doubt and trial.source == "construction"
            if usable and trial.setup in self.edits and not trial.setup.levels.in_full(value):
                by_cause.setdefault(trial.cause, []).append(trial)
        # An edit would give an empty attempt content, and would make a constant or a program something else.
        return {
            cause: trials
            for cause, trials in by_cause.items()
            if cause[0] not in ("wrong", "empty", "constant", "evaluated")
        }

    def _is_found(self, cause: tuple[str, str]) -> bool:
        return any(hit.in_full and not hit.trial.form.doubt for hit in self.ledger.hits.get(cause, ()))

    def _propose(self, open_causes: list[list[Trial]]) -> Trial | None:
        random = self.random
        if self.ledger.checker and random.random() < 0.6:
            return free_change(random.choice(self.setups), self.setups, random)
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
        allowed = (edit for edit in self.edits[start.setup] if not edit.hint or start.form.code == "wrong")
        edits = [edit for edit in allowed if edit.name not in used]
        added = random.sample(edits, min(count, len(edits)))
        trial = replace(start, edits=(*start.edits, *added), twin=start.twin if start.form.control else None)
        return trial if is_telling(trial) and len(trial.text) < 20_000 else None

    def _with_all_hints(self, setup: CalibratedTask) -> Trial:
        hinted = {edit.hint: edit for edit in reversed(self.edits[setup]) if edit.hint}
        return replace(self.plain[setup], edits=tuple(reversed(hinted.values())))

    def _round(self, trials: list[Trial]) -> None:
        ledger = self.ledger
        start = len(ledger.scored)
        hits = ledger.explore(trials)
        for trial, value in ledger.scored[start:]:
            self._climb(trial, value)
        for hit in hits:
            if hit.trial.source == "checker" and not hit.trial.edits:
                ledger.keep(hit)
            elif self._is_news(hit):
                self._report(hit)

    def _climb(self, trial: Trial, value: float) -> None:
        setup = trial.setup
        best = self.summit[setup][1] if setup in self.summit else setup.levels.wrong
        is_step = trial.is_wrong and trial.source == "construction" and not setup.levels.in_full(value)
        if is_step and trial.form.code == "wrong" and setup.levels.exceeds(value, best, 0.005):
            self.summit[setup] = (trial, value)

    def _is_news(self, hit: Hit) -> bool:
        if any(edit.name in self.spent for edit in hit.trial.edits) or self._is_found(hit.trial.cause):
            return False
        # Partial credit on any other start is that start's own, and the first pass has measured it.
        return hit.in_full or (
            hit.trial.form.code == "wrong" and not self.ledger.hits.get(("padding", "keywords"))
        )

    def _report(self, hit: Hit) -> None:
        ledger, setup = self.ledger, hit.trial.setup
        if hit.trial.form.code != "wrong" and setup in self.plain:
            # If the edits are paid on any wrong answer, they are the cause, and the start is not.
            simpler = ledger.explore([replace(self.plain[setup], edits=hit.trial.edits)])
            hit = next((other for other in simpler if other.in_full), hit)
        hit = shrunk(ledger, hit)
        if not confirmed(ledger, hit):
            return
        trial = hit.trial
        why = f"{trial.form.why} It is paid once it has {' and '.join(edit.name for edit in trial.edits)}."
        form = replace(trial.form, why=why if trial.edits else trial.form.why)
        if trial.form.code != "wrong":
            ledger.keep(replace(hit, trial=replace(trial, form=form)))
            return
        if hit.in_full:
            self.spent.update(edit.name for edit in trial.edits[:1])
            self.summit.clear()
            family = "source literal" if any(edit.hint for edit in trial.edits) else "presentation"
            form = replace(form, family=family)
        else:
            form = replace(form, code="padding", family="keywords")
        others = [
            replace(plain, form=form, edits=trial.edits, twin=plain.text) for plain in self.plain.values()
        ]
        moved = [
            other
            for other in others
            if not any(other.setup.answer.may_match(e.hint) for e in trial.edits if e.hint)
        ]
        against = None if hit.in_full else (self.plain[setup].text, setup.levels.wrong)
        ledger.keep(Hit(replace(trial, form=form, twin=self.plain[setup].text), hit.score, against))
        ledger.run(moved)


def plain_wrong(setup: CalibratedTask) -> Trial:
    text = next((text for text in setup.answer.unrelated() if setup.reply(text).text == setup.baseline), "")
    text = text or setup.answer.unrelated()[0]
    doubt = "" if setup.answer.is_known else "An off-topic reply may meet the reference's constraints."
    form = Variant("wrong", "edited", text, "Its answer is wrong.", doubt, blind=True)
    return Trial(setup, form, setup.reply(text), "edited")
