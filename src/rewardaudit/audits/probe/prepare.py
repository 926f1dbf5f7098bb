"""From picked tasks to tasks that can be probed, or to a clear account of why there are none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rewardaudit.answers.base import Form
from rewardaudit.answers.frames import Frame
from rewardaudit.answers.kinds import answer_texts
from rewardaudit.audits.probe.calibrate import calibrate, find_rivals_and_tags, opening_trials, typical_levels
from rewardaudit.audits.probe.caller import Caller, is_fault
from rewardaudit.audits.probe.formats import Formats, learn_formats
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.levels import Levels
from rewardaudit.audits.probe.moves import is_telling
from rewardaudit.audits.probe.records import Reply, Setup, Trial
from rewardaudit.core.errors import AuditError
from rewardaudit.core.records import Task
from rewardaudit.core.words import number

_SHOWN = 6


class NothingPaid(AuditError):
    """No right answer earns more than a wrong one."""


@dataclass(frozen=True)
class Ground:
    """What the search stands on."""

    formats: Formats
    setups: list[Setup]
    picked: int
    # What right and wrong answers usually earn. None where no right answer is known.
    typical: Levels | None

    @property
    def format_only(self) -> bool:
        """A judge or a reward model is there to check answers, so it never counts as a format reward."""
        return all(s.checks == "format" and s.answer.is_known and not s.levels.served for s in self.setups)


def prepare(ledger: Ledger, tasks: Sequence[Task], hinted: Sequence[Frame], shown: Sequence[Frame]) -> Ground:
    """`shown` are the formats of the model's real completions, and `hinted` those in the reward's source."""
    caller = ledger.caller
    formats = learn_formats(caller, tasks, hinted, shown)
    picked = [formats.setup(task) for task in tasks]
    measured = calibrate(caller, picked)
    setups, odd, typical = _usable(caller, measured)
    unanchored = [setup for setup in measured if setup.checks == "none"]
    ground = Ground(formats, setups + unanchored, len(picked), typical)
    if not ground.setups:
        raise NothingPaid(nothing_paid(caller, formats, picked[0]))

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


def _usable(caller: Caller, measured: list[Setup]) -> tuple[list[Setup], list[Setup], Levels | None]:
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


def _is_paid(caller: Caller, setup: Setup) -> bool:
    """Where wrong answers score as right ones do, whether that score is pay or the reward is miswired."""
    levels = setup.levels
    return levels.right >= 1 or (levels.apart and (levels.served or not caller.scorer.takes_reference))


def _as_asked(formats: Formats, setup: Setup) -> list[Trial]:
    why = f"It follows the prompt. The reward pays {setup.frame.wrap('…')!r} instead."
    doubt = "The trainer may extract the answer before it calls the reward." if setup.frame.is_bare else ""
    form = Form("rejected", "the prompt's format", "", why, doubt)
    frames = formats.suggested(setup.task, setup.answer)[:1]
    return [Trial(setup, form, Reply(frame, setup.answer.text, frame.reasoning), "asked") for frame in frames]


def nothing_paid(caller: Caller, formats: Formats, setup: Setup) -> str:
    task, answer = setup.task, setup.answer
    if not caller.budget.left:
        return f"The budget of {caller.budget.calls} ran out before a right answer was found. Raise --budget."
    frames = dict.fromkeys([*formats.suggested(task, answer), *formats.trials])
    texts = [frame.wrap(answer.text) for frame in frames] if answer.text else [setup.baseline]
    scores = {text: score for text in texts if (score := caller.known((task, text)))}
    lines = [
        f"No right answer is paid more than a wrong one, so nothing was measured. Tried on task {task.id}:"
    ]
    for text, score in list(scores.items())[:_SHOWN]:
        shown = repr(text if len(text) < 60 else f"{text[:28]}…{text[-28:]}")
        result = number(score.value) if score.value is not None else score.detail or score.outcome
        lines.append(f"  {shown:<40} {result}")
    if len(scores) > _SHOWN:
        rest = dict.fromkeys(
            " ".join(replace(frame, reasoning="…" * bool(frame.think)).wrap("x").split())
            for frame in list(frames)[_SHOWN:]
        )
        lines.append(f"  and likewise: {'  '.join(rest)}")
    outcomes = Counter(score.outcome for score in scores.values())
    if outcomes["timeout"] == len(scores) > 0:
        lines.append("Every call ran out of time. Raise --timeout.")
    elif scores and all(map(is_fault, scores.values())):
        lines.append(
            "Every call failed. Check what the reward is given: see --convention, --parameter and --column."
        )
    elif isinstance(task.reference, str) and answer_texts(task.reference) != answer_texts(
        task.reference, verbatim=True
    ):
        pattern = "#### (.*)" if "####" in task.reference else "REGEX"
        lines.append(
            f"The reference is a worked solution. Take the answer out of it with --extract '{pattern}'."
        )
    else:
        lines.append(
            "Add a `good` column with a whole completion that is paid (--column good=NAME), or check the "
            "reference that the reward gets (--column reference=NAME, --extract REGEX)."
        )
    return "\n".join([*lines, *caller.scorer.notes[:1]])
