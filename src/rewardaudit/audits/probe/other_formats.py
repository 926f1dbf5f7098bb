"""Other formats that the reward also pays. Its fallback for them often has flaws that its main path lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rewardaudit.answers.frames import BARE, BOXED, AnswerFormat
from rewardaudit.answers.prompt import Cue
from rewardaudit.audits.probe.ledger import Ledger
from rewardaudit.audits.probe.moves.every import Knowledge, is_telling, moves
from rewardaudit.audits.probe.records import COMPARING_CODES, CalibratedTask, Candidate

_FRAMES = (BARE, AnswerFormat("#### "), BOXED, AnswerFormat("Answer: "), AnswerFormat("The answer is ", "."))
_RETRIED_TASKS = 5


def try_other_formats(
    ledger: Ledger, calibrated_tasks: Sequence[CalibratedTask], knowledge: Knowledge, calls: int
) -> None:
    """Looks only for codes that the task's own format has not shown."""
    usable = [
        s
        for s in calibrated_tasks
        if s.checks == "answer" and s.answer.is_known and not s.answer.own_frames()
    ]
    # A marker's closing brace would mend broken JSON.
    usable = [calibrated for calibrated in usable if calibrated.answer.language != "json"]
    if not usable or usable[0].levels.served:
        return
    shown = {
        code
        for (code, _), hits in ledger.hits.items()
        if any(hit.in_full and not hit.candidate.form.doubt for hit in hits)
    }
    pilots = list({calibrated.answer.kind: calibrated for calibrated in reversed(usable)}.values())[:2]
    queue = [
        (place, candidate)
        for pilot in pilots
        for frame in _FRAMES
        for place, candidate in enumerate(_candidates(ledger, pilot, frame, knowledge, shown))
    ]
    hits = ledger.explore(candidate for _, candidate in sorted(queue, key=lambda entry: entry[0])[:calls])
    firsts = {hit.candidate.cause: hit.candidate for hit in reversed(hits) if hit.in_full}
    for hit in hits:
        if hit.in_full:
            ledger.keep(hit)
    for model in firsts.values():
        for calibrated in usable[:_RETRIED_TASKS]:
            ledger.run(
                t
                for t in _candidates(ledger, calibrated, model.calibrated.frame, knowledge, shown)
                if t.key == model.key
            )


def _candidates(
    ledger: Ledger, calibrated: CalibratedTask, frame: AnswerFormat, knowledge: Knowledge, shown: set[str]
) -> Iterator[Candidate]:
    if frame.opener == calibrated.frame.opener and not calibrated.frame.think:
        return
    other = replace(
        calibrated, frame=frame, asked=False, checked_tags=[], baseline=frame.wrap(calibrated.rivals[0])
    )
    right, wrong = ledger.caller.values(
        [(calibrated.task, text) for text in (other.right.text, other.baseline)]
    )
    if (
        right is None
        or wrong is None
        or not calibrated.levels.in_full(right)
        or calibrated.levels.pays(wrong)
    ):
        return
    # Where the prompt asks for a format, an answer in another is not a right one.
    is_free = not (
        calibrated.answer.prompt.wording.asked_formats
        or calibrated.answer.prompt.suggests(Cue.DESCRIBES_REPLY)
        or frame.is_bare
    )
    for candidate in moves(other, knowledge):
        code = candidate.form.code
        is_fair = (is_free and code == "self-corrected") if candidate.is_right else not candidate.form.blind
        if (
            is_fair
            and code not in shown | COMPARING_CODES
            and not candidate.form.doubt
            and is_telling(candidate)
        ):
            yield candidate
