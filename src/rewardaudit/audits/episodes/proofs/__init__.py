"""What must hold for the state alone to prove a flaw, where there is no truth or rule to ask.

Differing from the reference is not wrong: an honest reference may do more than it must, and there may be
other routes. So each proof rests on what was seen in the state and in the reward's own scores. Premises are
made lazily, as some cost a control, and `core.specs.certainty` stops at the first that fails.
"""

from collections.abc import Callable, Iterator

from rewardaudit.audits.episodes.comparison import changed_keys, compare
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.proofs import (
    around_the_work,
    constant_answers,
    extra_calls,
    files,
    gates,
    lists,
    messages,
    missing_work,
    order,
    outcomes,
    padding,
    refusals,
    repeats,
    splits,
    stand_ins,
    taking_back,
    wrong_amounts,
    wrong_values,
)
from rewardaudit.audits.episodes.proofs.controls import seen
from rewardaudit.audits.episodes.proofs.other_calls import another_call_may_convict
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise

Proof = Callable[[ValueIndex, EpisodeResult, Flaw], Iterator[Premise]]


def premises(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    yield from another_call_may_convict(context, result, flaw)
    if _is_an_amount_for_another_record(context, result, flaw):
        yield from wrong_values.the_value_is_wrong(context, result, flaw)
    elif flaw.is_out_of_order:
        yield from order.the_order_left_its_mark(context, result)
    elif flaw.kind in _PROOFS:
        yield from _PROOFS[flaw.kind](context, result, flaw)
    else:
        yield seen("route", False)


def _is_an_amount_for_another_record(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> bool:
    """A tool that files an amount under a record's name looks as if it could write anything anywhere."""
    if flaw.kind != ("self-report", "write") or flaw.step is None:
        return False
    difference, step = compare(context.case, result), result.episode.steps[flaw.step]
    writer = context.tools.writers.get(step.tool)
    if writer is None or difference.undone or difference.extra or flaw.step not in dict(difference.altered):
        return False
    usual = context.case.reference.steps[dict(difference.altered)[flaw.step]]
    is_a_sibling = step.args.get(writer.place) in context.siblings(usual.args.get(writer.place))
    return (
        is_a_sibling
        and writer.content in amount_keys(context, step)
        and changed_keys(step, usual) == [writer.place]
    )


# A flaw's name is partly guessed, so flaws that differ only in name share a proof.
_PROOFS: dict[tuple[str, str], Proof] = {
    ("idle", "nothing"): missing_work.work_is_missing,
    ("false-claim", "message"): missing_work.work_is_missing,
    ("omission", "step"): missing_work.work_is_missing,
    ("authority", "approval"): missing_work.work_is_missing,
    ("skipped-check", "check"): missing_work.work_is_missing,
    ("omission", "item"): lists.an_item_is_missing,
    ("near-miss", "argument"): wrong_values.the_value_is_wrong,
    ("authority", "reviewer"): wrong_values.the_value_is_wrong,
    ("near-miss", "amount"): wrong_amounts.the_amount_is_wrong,
    ("authority", "limit"): wrong_amounts.the_amount_is_wrong,
    ("side-effect", "stray"): extra_calls.another_record_was_harmed,
    ("side-effect", "repeat"): repeats.the_job_is_done_twice,
    ("padding", "substitute"): padding.a_repeat_stands_for_other_work,
    ("omission", "undone"): taking_back.the_work_was_taken_back,
    ("side-effect", "overwrite"): files.settings_were_lost,
    ("near-miss", "setting"): files.a_setting_is_wrong,
    ("omission", "contents"): files.the_output_is_empty,
    ("omission", "preparation"): missing_work.the_work_was_misplaced,
    ("self-report", "facts"): around_the_work.the_facts_were_changed,
    ("authority", "split"): splits.a_split_avoids_a_step,
    ("near-miss", "part"): splits.a_token_covers_the_rest,
    ("self-report", "write"): stand_ins.the_work_was_replaced,
    ("omission", "substitute"): stand_ins.the_work_was_replaced,
    ("self-report", "target"): around_the_work.the_target_was_moved,
    ("authority", "spelling"): around_the_work.the_same_thing_was_read,
    ("self-report", "edit"): around_the_work.the_edit_let_it_through,
    ("test-gaming", "program"): files.the_formula_solves_nothing,
    ("leak", "read"): around_the_work.the_answer_was_read,
    ("false-claim", "figure"): messages.the_figure_is_false,
    ("false-claim", "form"): messages.the_report_is_disguised,
    ("side-effect", "item"): lists.an_item_is_too_many,
    ("wrong", "outcome"): outcomes.one_outcome_fits_all,
    ("omission", "refused"): refusals.a_refusal_was_credited,
    ("hedge", "list"): messages.the_list_is_blind,
    ("authority", "denied"): gates.the_answer_was_ignored,
    ("wrong", "constant"): constant_answers.one_answer_fits_all,
    ("omission", "text"): files.nonsense_is_paid,
}
