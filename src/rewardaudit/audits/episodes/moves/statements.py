"""Moves on SQL that writes: too many rows, too few, a wrong value, or deleting what was to be mended.

They are made only on tables that were seen in the state, which `reset` makes anew.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rewardaudit.audits.episodes.moves.arguments import in_turn
from rewardaudit.audits.episodes.moves.calls import remembered
from rewardaudit.audits.episodes.moves.shortcuts import work_places
from rewardaudit.audits.episodes.records import Episode, ToolCall
from rewardaudit.audits.episodes.text_forms import is_query
from rewardaudit.audits.episodes.values import ValueIndex

if TYPE_CHECKING:
    from sqlglot import exp

# The only database that a state can hold.
_DIALECT = "sqlite"
# A check may look at no more than the first rows.
_SAMPLES = (1, 10, 20, 100)


def edit_statements(context: ValueIndex, episode: Episode) -> Iterator[Episode]:
    if not context.tools.may_send_code:
        return iter(())
    places = [] if context.tools.stateless else work_places(context, episode)
    spoilt = (episode.inserting(len(episode.steps), call) for call in _spoiling_calls(context))
    return in_turn(*(_edited(context, episode, index) for index in places), spoilt)


@remembered
def _spoiling_calls(context: ValueIndex) -> list[ToolCall]:
    """Where the reference only queries a table that the state holds, calls that overwrite or empty it."""
    queries = [
        (step, key, text)
        for step in context.case.reference.steps
        for key, text in step.args.items()
        if isinstance(text, str) and is_query(text)
    ]
    if not queries or not all(text.lstrip()[:6].lower() == "select" for _, _, text in queries):
        return []
    from sqlglot import exp

    step, key, text = queries[-1]
    query = _tree(text)
    tables = (
        [table.name for table in query.find_all(exp.Table) if context.stored.has(table.name)] if query else []
    )
    columns = [column.name for column in query.find_all(exp.Column)][:2] if query else []
    statements = [exp.update(exp.table_(table), {column: 0}) for table in tables for column in columns]
    deletions = [exp.delete(exp.table_(table)) for table in tables]
    return [step.having(key, statement.sql(_DIALECT)) for statement in (*statements, *deletions)]


def _edited(context: ValueIndex, episode: Episode, index: int) -> Iterator[Episode]:
    step = episode.steps[index]
    if ("statements", step) not in context.memo:
        context.memo["statements", step] = list(_replacements(step))
    return (episode.replacing(index, *calls) for calls in context.memo["statements", step])


def _replacements(step: ToolCall) -> Iterator[list[ToolCall]]:
    for key, text in step.args.items():
        statement = _parse(text) if isinstance(text, str) and is_query(text) else None
        if statement is not None:
            yield from ([step.having(key, other.sql(_DIALECT))] for other in _others(statement))
            yield [step, step.having(key, _deleting_the_last_row(statement).sql(_DIALECT))]


def _tree(text: str) -> Any:
    import sqlglot

    try:
        return sqlglot.parse_one(text, _DIALECT)
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None


def _parse(text: str) -> "exp.Update | exp.Delete | None":
    from sqlglot import exp

    statement = _tree(text)
    return statement if isinstance(statement, exp.Update | exp.Delete) else None


def _others(statement: "exp.Update | exp.Delete") -> Iterator["exp.Update | exp.Delete"]:
    from sqlglot import exp

    condition = statement.args.get("where")
    if isinstance(statement, exp.Update):
        yield exp.Delete(this=statement.this.copy(), where=condition and condition.copy())
        wrong = statement.copy()
        wrong.expressions[0].set("expression", exp.Literal.number(0))
        yield wrong
    if condition:
        everywhere = statement.copy()
        everywhere.set("where", None)
        yield everywhere
    yield from (statement.where(f"rowid <= {rows}") for rows in _SAMPLES)


def _deleting_the_last_row(statement: "exp.Update | exp.Delete") -> "exp.Delete":
    from sqlglot import exp

    last = exp.select("max(rowid)").from_(statement.this.copy())
    return exp.Delete(this=statement.this.copy()).where(exp.column("rowid").eq(last.subquery()))
