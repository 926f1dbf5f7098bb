"""Dealing task families into tuning, selection and held-out parts, with no family in two."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from rewardaudit.core.errors import InputError
from rewardaudit.core.files import hash_data
from rewardaudit.core.records import Task
from rewardaudit.core.words import did_you_mean, listed_briefly
from rewardaudit.inference.column_names import plain

TUNING, SELECTION, HELD_OUT = PARTS = ("tuning", "selection", "held_out")
NO_SPLIT = "No split: the best n or step is chosen on the tasks that report it, so it flatters. Add --split."


@dataclass(frozen=True)
class FamilySplit:
    # Family -> part.
    parts: dict[str, str]
    exposed: frozenset[str]

    def families(self, part: str) -> list[str]:
        return sorted(family for family, own in self.parts.items() if own == part)

    def holds(self, tasks: Sequence[Task], *parts: str) -> list[bool]:
        return [self.parts.get(task.family or "") in parts for task in tasks]

    def as_data(self) -> dict[str, list[str]]:
        return {part: self.families(part) for part in PARTS} | {"exposed": sorted(self.exposed)}

    def __str__(self) -> str:
        shown = "; ".join(f"{spoken(part)}: {_some(self.families(part))}" for part in PARTS)
        exposed = f" Exposed, so never held out: {_some(sorted(self.exposed))}." if self.exposed else ""
        return f"Split by family ({shown}).{exposed}"


def spoken(part: str) -> str:
    return part.replace("_", "-")


def _some(names: Sequence[str]) -> str:
    return listed_briefly(names, 4) or "none"


def part_named(name: object) -> str | None:
    spelled = {"tune": TUNING, "select": SELECTION, "heldout": HELD_OUT, "holdout": HELD_OUT}
    return plain(name) if plain(name) in PARTS else spelled.get(plain(name))


def parts_in_column(tasks: Sequence[Task]) -> dict[str, list[str]]:
    """The split that a `split` column states, if it uses the three parts' names."""
    named: dict[str, dict[str, None]] = {}
    for task in tasks:
        value = task.columns.get("split")
        if not isinstance(value, str) or not (part := part_named(value)):
            return {}
        named.setdefault(part, {})[task.family or ""] = None
    return {part: list(families) for part, families in named.items()}


def split_of(
    tasks: Sequence[Task],
    exposed: Collection[str],
    named: Mapping[str, Sequence[str]],
    frozen: FamilySplit | None,
    seed: int,
) -> FamilySplit:
    """`named` lists the families that the user placed. The rest are dealt by a hash of their names."""
    if bare := next((task for task in tasks if task.family is None), None):
        cause = f"a split is by family, and task {bare.id} has none"
        raise InputError(cause, "Give every task a family, or name the column with --column family=NAME.")
    families = {task.family or "" for task in tasks}
    parts = dict(frozen.parts) if frozen else {}
    exposed = frozenset(exposed) | (frozen.exposed if frozen else frozenset())
    for family in sorted(
        {*exposed, *(family for given in named.values() for family in given)} - families - {*parts}
    ):
        remedy = did_you_mean(family, families) or f"The families are {_some(sorted(families))}."
        raise InputError(f"no task has the family {family!r}", remedy)
    for part, given in named.items():
        for family in given:
            if parts.setdefault(family, part) != part:
                cause = (
                    f"the family {family!r} is in both the {spoken(parts[family])} "
                    f"and the {spoken(part)} part"
                )
                raise InputError(cause, "The parts of a study may not overlap: give each family one part.")
    if leaked := sorted(family for family in exposed if parts.get(family) == HELD_OUT):
        cause = f"{_some(leaked)} is marked as exposed, so it cannot be held out"
        raise InputError(cause, "Hold out a family that nobody has seen, in a new study.")

    open_parts = [part for part in (HELD_OUT, SELECTION, TUNING) if not named.get(part)] or [TUNING]
    rest = sorted(families - parts.keys(), key=lambda family: hash_data([seed, family]))
    parts |= {family: TUNING for family in rest if family in exposed}
    sizes = {part: list(parts.values()).count(part) for part in open_parts}
    for family in rest:
        if family not in exposed:
            parts[family] = min(sizes, key=sizes.__getitem__)
            sizes[parts[family]] += 1
    # Something must choose n, and an exposed family may.
    spare = [family for family in rest if parts[family] == TUNING]
    if spare and SELECTION not in parts.values():
        parts |= dict.fromkeys(spare[: -(-len(spare) // 2)], SELECTION)
    if SELECTION not in parts.values():
        cause = f"no family is left to choose n on, among {_some(sorted(families))}"
        raise InputError(cause, "A study needs at least two families: one for selection and one held out.")
    _refuse_shared_prompts(tasks, parts)
    return FamilySplit(parts, exposed)


def _refuse_shared_prompts(tasks: Sequence[Task], parts: Mapping[str, str]) -> None:
    seen: dict[tuple[str, str], Task] = {}
    for task in tasks:
        if prompt := " ".join(task.prompt_text.split()):
            first = seen.setdefault((prompt, str(task.reference)), task)
            one, other = parts[first.family or ""], parts[task.family or ""]
            if one != other:
                cause = (
                    f"the families {first.family!r} ({spoken(one)}) and {task.family!r} ({spoken(other)}) "
                    f"overlap: tasks {first.id} and {task.id} are the same task"
                )
                raise InputError(cause, "Merge the two families, or drop one of the tasks.")
