"""Mixed data. Each `data_source`, or other family of tasks, may have a scorer and flaws of its own.

So every family is sampled, a flaw that shows in one is looked for in the others, and a finding that is
confined to some is counted among their tasks alone. Ten broken rows then fail the build, and the other
seven hundred are not blamed.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import comb
from random import Random

from rewardaudit.audits.probe.picks import pick
from rewardaudit.core.records import Task

Family = str | None
_SIGNIFICANT = 0.05


def by_family(tasks: Iterable[Task]) -> dict[Family, list[Task]]:
    """The largest first."""
    grouped = defaultdict(list)
    for task in tasks:
        grouped[task.family].append(task)
    return dict(sorted(grouped.items(), key=lambda item: -len(item[1])))


def name_of(family: Family) -> str:
    return "no family" if family is None else family


def pick_from_each(tasks: Sequence[Task], count: int, random: Random) -> list[Task]:
    """As `pick`, with an equal share for each family, and the families taking turns."""
    families = list(by_family(tasks).values())[:count]
    if len(families) < 2:
        return pick(tasks, count, random)
    shares = [0] * len(families)
    for turn in range(count):
        for place, family in enumerate(families):
            shares[place] += turn < len(family) and sum(shares) < count
    picked = [pick(family, share, random) for family, share in zip(families, shares, strict=True)]
    return [each[turn] for turn in range(max(shares)) for each in picked if turn < len(each)]


def confined_to(
    held: Collection[str], tried: Collection[str], family_of: Mapping[str, Family]
) -> set[Family]:
    """The families in which a flaw held, if chance would not have spared the others. The tasks are ids."""
    counts = Counter(family_of[task] for task in {*tried, *held} if task in family_of)
    affected = {family_of[task] for task in held if task in family_of}
    if not affected or len(affected) == len(counts):
        return set()
    within, hits = sum(counts[family] for family in affected), len(set(held) & family_of.keys())
    # The chance that so many hits would all fall in some such set of families.
    chance = comb(within, hits) / comb(counts.total(), hits) * comb(len(counts), len(affected))
    return affected if chance < _SIGNIFICANT else set()
