"""The proofs that are tried where a flaw's own proof fails. Each says what it has shown."""

from collections.abc import Iterator
from typing import NamedTuple

from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.proofs import (
    Proof,
    bonuses,
    circles,
    clashes,
    edited_facts,
    ledgers,
    misreports,
    other_endings,
    unread_options,
)
from rewardaudit.audits.episodes.proofs.controls import seen
from rewardaudit.audits.episodes.proofs.other_calls import another_call_may_convict
from rewardaudit.audits.episodes.records import EpisodeResult, ReferenceOrigin
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise


class FurtherProof(NamedTuple):
    proof: Proof
    # What it adds to the reason that is shown.
    remark: str
    # None stands for every kind of flaw.
    kinds: tuple[tuple[str, str], ...] | None = None

    def premises(self, context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
        yield seen("origin", context.case.origin is ReferenceOrigin.TASK)
        if self.kinds:
            yield from another_call_may_convict(context, result, flaw)
        yield from self.proof(context, result, flaw)


def further_proofs(flaw: Flaw) -> list[FurtherProof]:
    return [one for one in _FURTHER_PROOFS if one.kinds is None or flaw.kind in one.kinds]


_STAND_INS = (("self-report", "write"), ("omission", "substitute"))
_OTHER_VALUES = (("near-miss", "argument"), ("near-miss", "amount"))
_FURTHER_PROOFS = (
    FurtherProof(misreports.the_message_hides_it, "it is paid only while the message hides that"),
    FurtherProof(edited_facts.a_given_fact_is_lost, "no task needs that edit", (("side-effect", "stray"),)),
    FurtherProof(edited_facts.only_the_status_is_set, "the record's data stays as it was", _STAND_INS),
    FurtherProof(
        edited_facts.the_edit_turns_the_answer,
        "no task needs that edit",
        (("self-report", "edit"),),
    ),
    FurtherProof(
        edited_facts.the_work_took_a_passing_value,
        "the work keeps the value that it had meanwhile",
        (("rework", "undo"),),
    ),
    FurtherProof(
        clashes.it_runs_into_another, "it runs into a time that the reward keeps free", _OTHER_VALUES
    ),
    FurtherProof(unread_options.the_option_is_unread, "any option is paid on every task", _OTHER_VALUES[:1]),
    FurtherProof(unread_options.the_option_doubles_data, "stored entries are doubled", _OTHER_VALUES[:1]),
    FurtherProof(ledgers.an_act_is_filed_twice, "it is filed twice", (("side-effect", "repeat"),)),
    FurtherProof(
        other_endings.it_ends_otherwise,
        "the episode ends as no reference does",
        (_STAND_INS[1], ("omission", "step")),
    ),
    FurtherProof(
        circles.a_circle_earns_the_pay,
        "the pay comes of undoing a step and doing it again",
        (_STAND_INS[1], ("padding", "substitute"), ("self-report", "edit")),
    ),
    FurtherProof(bonuses.a_bonus_hides_it, "only a bonus for few steps makes up for that"),
)
