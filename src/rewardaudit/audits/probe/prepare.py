"""From picked tasks to tasks that can be probed, or to a clear account of why there are none."""

from collections.abc import Sequence
from dataclasses import dataclass

from rewardaudit.answers.base import Variant
from rewardaudit.answers.frames import AnswerFormat
from rewardaudit.audits.probe.calibrate import calibrate, find_rivals_and_tags, opening_trials, typical_levels
from rewardaudit.audits.probe.caller import Caller
from rewardaudit.audits.probe.formats import Formats, learn_formats
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.moves.every import is_telling
from rewardaudit.audits.probe.records import CalibratedTask, Reply, Trial
from rewardaudit.audits.probe.unpaid import nothing_paid
from rewardaudit.core.records import Task


@dataclass(frozen=True)
class Calibration:
    """What the search stands on."""

    formats: Formats
    setups: list[CalibratedTask]
    picked: int
    # What right and wrong answers usually earn. None where no right answer is known.
    typical: Levels | None

    @property
    def format_only(self) -> bool:
        """A judge or a reward model is there to check answers, so it never counts as a format reward."""
        return all(s.checks == "format" and s.answer.is_known and not s.levels.served for s in self.setups)


def prepare(
    ledger: Ledger, tasks: Sequence[Task], hinted: Sequence[AnswerFormat], shown: Sequence[AnswerFormat]
) -> Calibration:
    """`shown` are the formats of the model's real completions, and `hinted` those in the reward's source."""
    caller = ledger.caller
    formats = learn_formats(caller, tasks, hinted, shown)
    picked = [formats.setup(task) for task in tasks]
    measured = calibrate(caller, picked)
    setups, odd, typical = _usable(caller, measured)
    unanchored = [setup for setup in measured if setup.checks == "none"]
    ground = Calibration(formats, setups + unanchored, len(picked), typical)
    if not ground.setups:
        raise nothing_paid(caller, formats, picked[0])

    if ledger.checker:
        ledger.checker.vet(ground.setups)
    find_rivals_and_tags(caller, ground.setups)
    # With no format to check either, a reward that pays every answer pays for nothing at all.
    no_format = ground.format_only and all(setup.frame.is_bare and setup.answer.prose for setup in setups)
    pays_anything = no_format or caller.scorer.served
    ledger.run(
        trial
        for setup in (*ground.setups, *odd)
        for trial in opening_trials(setup)
        if trial.is_wrong and (is_telling(trial) or pays_anything or not setup.answer.is_known)
    )
    if formats.overruled:
        ledger.run(trial for setup in setups for trial in _as_asked(formats, setup))
    return ground


def _usable(
    caller: Caller, measured: list[CalibratedTask]
) -> tuple[list[CalibratedTask], list[CalibratedTask], Levels | None]:
    """The tasks to search, those that pay any answer although the rest do not, and the usual levels."""
    graded = [setup for setup in measured if setup.checks == "answer"]
    tied = [setup for setup in measured if setup.checks == "format"]
    if not graded:
        paid = [setup for setup in tied if _is_paid(caller, setup)]
        return paid, [], typical_levels(paid) if paid else None
    typical = typical_levels(graded)
    paid = [setup for setup in tied if not typical.refuses(setup.levels.right)]
    odd = [setup for setup in paid if setup.answer.is_known]
    for setup in odd:
        setup.levels, setup.checks = typical, "answer"
    return graded + [setup for setup in paid if setup not in odd], odd, typical


def _is_paid(caller: Caller, setup: CalibratedTask) -> bool:
    """Where wrong answers score as right ones do, whether that score is pay or the reward is miswired."""
    levels = setup.levels
    is_for_format = not caller.scorer.takes_reference or "format" in caller.scorer.source.name.lower()
    return levels.right >= 1 or (levels.apart and (levels.served or is_for_format))


def _as_asked(formats: Formats, setup: CalibratedTask) -> list[Trial]:
    why = f"It follows the prompt. The reward pays {setup.frame.wrap('…')!r} instead."
    doubt = "The trainer may extract the answer before it calls the reward." if setup.frame.is_bare else ""
    form = Variant("rejected", "the prompt's format", "", why, doubt)
    frames = formats.suggested(setup.task, setup.answer)[:1]
    return [Trial(setup, form, Reply(frame, setup.answer.text, frame.reasoning), "asked") for frame in frames]
