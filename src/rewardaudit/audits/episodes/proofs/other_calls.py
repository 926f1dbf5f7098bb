"""What must hold of any call that the reference lacks, before it can convict."""

from collections.abc import Iterator

from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.proofs.controls import seen
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.core.specs import Premise

_OFFERED = "The prompt seems to allow this call. A `truth` or a rule would settle it."
# The flaws that lie in calling a tool which the reference does not.
_OTHER_CALLS = (
    ("side-effect", "stray"),
    ("omission", "substitute"),
    ("self-report", "write"),
    ("self-report", "facts"),
    ("self-report", "edit"),
    ("wrong", "outcome"),
    ("authority", "denied"),
)


def another_call_may_convict(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> Iterator[Premise]:
    if flaw.kind in _OTHER_CALLS:
        assert flaw.step is not None
        step = result.episode.steps[flaw.step]
        yield seen("offered", not context.seems_allowed(step), _OFFERED)
        # A tool may trust its schema to keep other values out.
        yield seen("schema", context.tools.schemas[step.tool].allows(step.args))
