"""Whether the references take just those records of a table that are of one sort."""

from collections import defaultdict

from rewardaudit.audits.episodes.pins import ArgumentUse, Source, tables_before, uses_of, varying_uses
from rewardaudit.audits.episodes.values import ValueIndex

_MOST_CALLS = 48


def is_a_selection(context: ValueIndex, tool: str, key: str) -> bool:
    """Whether each reference lists just those records of a look-up that have one value in one field."""
    uses = varying_uses(context, tool, key)
    if not uses or not all(isinstance(use.value, list) for use in uses):
        return False
    return bool(set.intersection(*(_filters_giving(use) for use in uses)))


def covers_a_table(context: ValueIndex, tool: str, key: str) -> bool:
    """Whether each reference makes one call for each record of its own table, or for each of one sort."""
    by_task: dict[ValueIndex, list[ArgumentUse]] = defaultdict(list)
    for use in uses_of(context, tool, key, most=_MOST_CALLS):
        by_task[use.context].append(use)
    # The last task's calls may have been cut short.
    lists = [uses[0]._replace(value=[use.value for use in uses]) for uses in list(by_task.values())[:-1]]
    is_varied = len({str(use.value) for use in lists}) > 1
    return is_varied and bool(set.intersection(*map(_tables_covered, lists)))


def _tables_covered(use: ArgumentUse) -> set[str]:
    served = sorted(map(str, use.value))
    tables = {table for table, _ in _filters_giving(use)}
    for table, rows in tables_before(use):
        if served == sorted(str(next(iter(row.values()), None)) for row in rows):
            tables.add(table)
    return tables


def _filters_giving(use: ArgumentUse) -> set[Source]:
    found: set[Source] = set()
    for table, rows in tables_before(use):
        chosen = [row for row in rows if row and next(iter(row.values())) in use.value]
        others = [row for row in rows if row not in chosen]
        for field, value in chosen[0].items() if others and len(chosen) == len(use.value) > 0 else ():
            if all(row.get(field) == value for row in chosen) and all(
                row.get(field) != value for row in others
            ):
                found.add((table, field))
    return found
