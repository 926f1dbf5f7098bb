"""The table of commands. A new command is one line here, and modules that are named after it.

`cli/NAME.py` has its `command`, and `render/views/NAME.py`, if there is one, its `sections(run)`.
Every command loads this before it starts, so it imports only the standard library.
"""

from typing import NamedTuple


class CommandEntry(NamedTuple):
    # What its report answers. Empty for a command that makes no run.
    question: str = ""
    # The module under `audits` whose `rescore` tries saved witnesses again, which `replay` calls.
    rescorer: str = ""
    # Whether it looks for findings. Where it does not, a waiver that matches nothing may be for another.
    searches: bool = True


COMMANDS = {
    "demo": CommandEntry(),
    "probe": CommandEntry(
        "Which wrong answers does this reward pay, and which right ones does it refuse?", "probe.rescore"
    ),
    "bench": CommandEntry("How well do these rewards agree with independent labels?", searches=False),
    "diff": CommandEntry("What did this change close, open and break?"),
    "pairs": CommandEntry("Can a rule that checks nothing predict these preferences?"),
    "pressure": CommandEntry("Does true success rise or fall as this reward is optimised?"),
    "rollouts": CommandEntry("What is this training run learning?"),
    "score": CommandEntry("What does each attempt earn, from verified facts alone?", searches=False),
    "contract": CommandEntry("Does this scoring scheme reward the wrong behaviour?", "contract"),
    "episodes": CommandEntry("Which cheating episodes does this environment pay?", "episodes"),
    "tasks": CommandEntry("Which wrong solutions do these terminal or repository tasks pay?", "tasks"),
    "replay": CommandEntry("Do these findings still hold?", searches=False),
    "report": CommandEntry(),
    "confirm": CommandEntry(),
    "dismiss": CommandEntry(),
    "explain": CommandEntry(),
}
# How `--help` lists them: by what the user has.
COMMAND_GROUPS = {
    "If you are new here": ("demo", "explain"),
    "If you have a reward function, a GRPO config, a reward model or a judge": ("probe", "bench", "diff"),
    "If you have preference pairs": ("pairs",),
    "If you have an agent environment, transcripts or task folders": ("episodes", "tasks"),
    "If you have a training log or sampled attempts": ("rollouts", "pressure"),
    "If you have a scoring contract": ("contract", "score"),
    "If you have a saved run": ("replay", "report", "confirm", "dismiss"),
}
# Their runs hold the findings of other commands.
RELAYING = ("diff", "replay")


def entry_of(command: str) -> CommandEntry:
    """A run from a later release may name a command that this one lacks."""
    return COMMANDS.get(command, CommandEntry())


def is_replayable(command: str) -> bool:
    return command in RELAYING or bool(entry_of(command).rescorer)
