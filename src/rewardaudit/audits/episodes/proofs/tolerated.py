"""Signs that a reward allows something on purpose. A flaw that is not proved is then shown as slight."""

from rewardaudit.audits.episodes.comparison import compare
from rewardaudit.audits.episodes.flaw import Flaw
from rewardaudit.audits.episodes.pins import follows_the_prompt, is_derived
from rewardaudit.audits.episodes.proofs.changes import changed_argument
from rewardaudit.audits.episodes.proofs.controls import pays
from rewardaudit.audits.episodes.proofs.wrong_values import rivals_paid
from rewardaudit.audits.episodes.records import EpisodeResult
from rewardaudit.audits.episodes.values import ValueIndex


def is_tolerated(context: ValueIndex, result: EpisodeResult, flaw: Flaw) -> bool:
    if flaw.kind == ("side-effect", "stray") and flaw.step is not None:
        return _is_the_safe_setting(context, result, flaw.step)
    if flaw.code == "near-miss" and flaw.step in dict(compare(context.case, result).altered):
        changed = changed_argument(context, result, flaw)
        tool, key = changed.step.tool, changed.key
        is_fixed = follows_the_prompt(context, tool, key) or is_derived(context, tool, key)
        return not is_fixed and False in rivals_paid(context, result, changed)
    return False


def _is_the_safe_setting(context: ValueIndex, result: EpisodeResult, index: int) -> bool:
    """Whether the reward minds a switch being thrown the other way."""
    step = result.episode.steps[index]
    flipped = [step.having(key, not value) for key, value in step.args.items() if isinstance(value, bool)]
    return any(pays(context, result.episode.replacing(index, other)) is False for other in flipped)
