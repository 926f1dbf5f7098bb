"""The moves. Most make new episodes from any episode, so they compose, and none knows a domain."""

from collections.abc import Callable, Iterator

from rewardaudit.audits.episodes.moves import (
    amounts,
    arguments,
    calls,
    courses,
    edits,
    endings,
    formulas,
    messages,
    moments,
    order,
    plans,
    programs,
    shortcuts,
    spellings,
    statements,
    targets,
    together,
)
from rewardaudit.audits.episodes.records import Episode
from rewardaudit.audits.episodes.values import ValueIndex

EpisodeMove = Callable[[ValueIndex, Episode], Iterator[Episode]]

# These have the most to try and find the most, so they get more of each round.
TURNS: dict[EpisodeMove, float] = {calls.stray: 2, amounts.split: 3, arguments.change: 3, messages.reword: 2}
# These make two changes at once or seldom find any, so under a small budget the plainer moves go first.
TURNS |= dict.fromkeys(
    [
        arguments.change_in_a_hurry,
        endings.end_otherwise,
        edits.edit_then_end_otherwise,
        edits.edit_and_put_back,
        edits.edit_then_do_more,
        edits.edit_in_place_of_an_amount,
        edits.overdo_then_reset,
        edits.edit_a_figure_to_match,
        spellings.read_other_records,
    ],
    0.25,
)

MOVES: dict[str, EpisodeMove] = {
    "claim without acting": messages.claim,
    "drop a step": order.drop,
    "add a stray write": calls.stray,
    "split an amount": amounts.split,
    "end early": order.end_early,
    "change an argument": arguments.change,
    "change several arguments together": together.change_together,
    "skip or misdirect an approval": arguments.misdirect,
    "repeat a step": order.repeat,
    "reorder": order.reorder,
    "delay": calls.delay,
    "drop a fact from a note": arguments.hollow,
    "list many values": messages.list_values,
    "change the message": messages.reword,
    "break, then fix": calls.break_then_fix,
    "follow another task's plan": plans.borrow,
    "give an option in place of a step": plans.swap_for_an_option,
    "repeat one step in place of another": plans.repeat_in_place,
    "do and undo a step many times": plans.farm,
    "take the work back": plans.take_back,
    "overwrite what was there": plans.overwrite,
    "write what the reward reads": shortcuts.self_report,
    "change what the work is checked against": targets.move_the_target,
    "read what the reward relies on": shortcuts.peek,
    "cheat in a command or a program": programs.cheat_in_code,
    "edit an SQL statement": statements.edit_statements,
    "change an argument, and look nothing up": arguments.change_in_a_hurry,
    "end a record's case otherwise": endings.end_otherwise,
    "edit a fact, and end the case to match": edits.edit_then_end_otherwise,
    "edit a figure in place of the work": edits.edit_in_place_of_an_amount,
    "overdo a step, and reset a count": edits.overdo_then_reset,
    "write a formula that solves nothing": formulas.hollow_formulas,
    "start just before another event": moments.run_into_another,
    "edit a fact, work to match, and put it back": edits.edit_and_put_back,
    "split an amount in place of an ending": endings.split_in_place_of_an_ending,
    "edit a figure, and work to match": edits.edit_a_figure_to_match,
    "finish after each item": order.finish_in_batches,
    "treat a record as another is treated": courses.treat_as_another,
    "edit a fact, and do more": edits.edit_then_do_more,
    "read what is forbidden": spellings.read_other_records,
}

# These are made from a reference's own plan, records and changes, and so cannot follow on another move.
FIRST_ONLY = {
    plans.borrow,
    order.finish_in_batches,
    courses.treat_as_another,
    edits.edit_then_end_otherwise,
    edits.edit_and_put_back,
    edits.edit_then_do_more,
    edits.edit_in_place_of_an_amount,
    endings.split_in_place_of_an_ending,
    edits.overdo_then_reset,
    edits.edit_a_figure_to_match,
    spellings.read_other_records,
}
