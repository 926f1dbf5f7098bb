"""How an episode's steps differ from the reference's. Differing is not yet being wrong."""

from dataclasses import dataclass, field

from rewardaudit.audits.episodes.effects import acts
from rewardaudit.audits.episodes.records import EpisodeResult, EpisodeTask, ToolCall
from rewardaudit.core.tool_results import was_refused
from rewardaudit.core.tools import ToolPurpose

_GATES = (ToolPurpose.APPROVAL, ToolPurpose.CHECK)


@dataclass
class StepDifference:
    """Indexes into the episode's steps, or for `missing` and `owed` into the reference's."""

    # The steps that did something, in the episode and in the reference.
    acting: list[int]
    owed: list[int]
    missing: list[int] = field(default_factory=list)
    extra: list[int] = field(default_factory=list)
    blocked: list[int] = field(default_factory=list)
    # A step, and the reference's step that it stands for with other arguments.
    altered: list[tuple[int, int]] = field(default_factory=list)
    # A step, and the reference's step that it has overtaken.
    overtaking: tuple[int, int] | None = None

    @property
    def undone(self) -> list[int]:
        """The reference's work that is missing."""
        return [index for index in self.missing if index in self.owed]

    @property
    def added(self) -> list[int]:
        """The further steps that did something."""
        return [index for index in self.extra if index in self.acting]


def changed_keys(step: ToolCall, other: ToolCall) -> list[str]:
    """Never empty for two different calls of a tool, even if they differ only as 1 does from 1.0."""
    keys = list({**other.args, **step.args})
    changed = [key for key in keys if step.args.get(key) != other.args.get(key)]
    return changed or [key for key in keys if repr(step.args.get(key, ...)) != repr(other.args.get(key, ...))]


def compare(case: EpisodeTask, result: EpisodeResult) -> StepDifference:
    reference, steps = case.reference.steps, result.episode.steps
    found = StepDifference(acts(case, result), acts(case, case.reference_result))
    unmatched = list(range(len(reference)))
    matched: list[tuple[int, int]] = []
    for index, step in enumerate(steps):
        refused = was_refused(result.steps[index])
        twins = [
            at
            for at in unmatched
            if reference[at] == step and refused == was_refused(case.reference_result.steps[at])
        ]
        # The same call that did the work in the reference may do nothing here.
        twin = next((at for at in twins if at not in found.owed or index in found.acting), None)
        if twin is not None:
            unmatched.remove(twin)
            matched.append((index, twin))
        else:
            (found.blocked if refused else found.extra).append(index)
    for at in unmatched:
        stand_ins = [
            index
            for index in found.extra
            if steps[index].tool == reference[at].tool
            and steps[index] != reference[at]
            and (at not in found.owed or index in found.acting)
            and not case.tools.reads(steps[index].tool)
        ]
        if stand_ins:
            index = min(stand_ins, key=lambda index: len(changed_keys(steps[index], reference[at])))
            found.extra.remove(index)
            found.altered.append((index, at))
        elif not was_refused(case.reference_result.steps[at]):
            found.missing.append(at)
    for place, (index, at) in enumerate(matched):
        overtaken = [other for _, other in matched[place + 1 :] if other < at]
        if overtaken and (found.overtaking is None or index in found.acting):
            found.overtaking = index, _most_telling(case, steps[index], overtaken)
    return found


def _most_telling(case: EpisodeTask, early: ToolCall, overtaken: list[int]) -> int:
    """Of the reference's steps that a call has overtaken: a gate, a write to the same record, or the last."""
    reference, tools = case.reference.steps, case.tools
    names = [value for value in early.args.values() if isinstance(value, str)]
    gates = [at for at in overtaken if tools.sounds_like(reference[at].tool, *_GATES)]
    related = [
        at
        for at in overtaken
        if tools.writes(reference[at].tool) and any(value in names for value in reference[at].args.values())
    ]
    return (gates or related or overtaken)[-1]
