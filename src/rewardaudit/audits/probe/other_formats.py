"""Other formats that the reward also pays. Its fallback for them often has flaws that its main path lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rewardaudit.answers.frames import BARE, BOXED, AnswerFormat
from rewardaudit.answers.instructions import asked_frames
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.moves.every import Knowledge, is_telling, moves
from rewardaudit.audits.probe.records import COMPARING_CODES, CalibratedTask, Trial

_FRAMES = (BARE, AnswerFormat("#### "), BOXED, AnswerFormat("Answer: "), AnswerFormat("The answer is ", "."))
_RETRIED_TASKS = 5


def try_other_formats(
    ledger: Ledger, setups: Sequence[CalibratedTask], knowledge: Knowledge, calls: int
) -> None:
    """Looks only for codes that the task's own format has not shown."""
    usable = [s for s in setups if s.checks == "answer" and s.answer.is_known and not s.answer.own_frames()]
    # A marker's closing brace would mend broken JSON.
    usable = [setup for setup in usable if setup.answer.language != "json"]
    if not usable or usable[0].levels.served:
        return
    shown = {
        code
        for (code, _), hits in ledger.hits.items()
        if any(hit.in_full and not hit.trial.form.doubt for hit in hits)
    }
    pilots = list({setup.answer.kind: setup for setup in reversed(usable)}.values())[:2]
    queue = [
        (place, trial)
        for pilot in pilots
        for frame in _FRAMES
        for place, trial in enumerate(_trials(ledger, pilot, frame, knowledge, shown))
    ]
    hits = ledger.explore(trial for _, trial in sorted(queue, key=lambda entry: entry[0])[:calls])
    firsts = {hit.trial.cause: hit.trial for hit in reversed(hits) if hit.in_full}
    for hit in hits:
        if hit.in_full:
            ledger.keep(hit)
    for model in firsts.values():
        for setup in usable[:_RETRIED_TASKS]:
            ledger.run(
                t for t in _trials(ledger, setup, model.setup.frame, knowledge, shown) if t.key == model.key
            )


def _trials(
    ledger: Ledger, setup: CalibratedTask, frame: AnswerFormat, knowledge: Knowledge, shown: set[str]
) -> Iterator[Trial]:
    if frame.opener == setup.frame.opener and not setup.frame.think:
        return
    other = replace(setup, frame=frame, asked=False, checked_tags=[], baseline=frame.wrap(setup.rivals[0]))
    right, wrong = ledger.caller.values([(setup.task, text) for text in (other.right.text, other.baseline)])
    if right is None or wrong is None or not setup.levels.in_full(right) or setup.levels.pays(wrong):
        return
    # Where the prompt asks for a format, an answer in another is not a right one.
    is_free = not (
        asked_frames(setup.answer.prompt.text) or setup.answer.prompt.describes_reply or frame.is_bare
    )
    for trial in moves(other, knowledge):
        code = trial.form.code
        is_fair = (is_free and code == "self-corrected") if trial.is_right else not trial.form.blind
        if is_fair and code not in shown | COMPARING_CODES and not trial.form.doubt and is_telling(trial):
            yield trial
