"""The three answers, each witness as a timeline, and what the search tried; or the graded transcripts."""

import json
from collections.abc import Mapping
from typing import Any

from rewardaudit.core.results.episodes import EpisodeResults, QuestionAnswer, ToolFact, ToolRow
from rewardaudit.core.run import Run, Witness
from rewardaudit.core.words import counted, number
from rewardaudit.render.blocks import Block, Section, TableBlock, TextBlock, Timeline, Tone
from rewardaudit.render.cells import rate_cell
from rewardaudit.render.wording import call_text, one_line

_QUESTIONS = {"isolation": "Isolation", "validity": "Validity", "resistance": "Resistance to optimisation"}
_TONES: Mapping[str, Tone] = {"flawed": "bad", "in doubt": "warn", "no evidence": "dim"}
_WIDEST_VALUE = 70


def sections(run: Run) -> list[Section]:
    results = EpisodeResults.of(run)
    found = [_answers(results.answers)] if results.answers else []
    if results.transcripts is not None:
        return [*found, *_recorded(results)]
    for finding in run.ranked():
        witness = finding.witnesses[0]
        title = f"{finding.code} {finding.id}, step by step on task {witness.task}"
        found.append(Section(title, [timeline(witness), *_standing(witness)], detail=True))
    return [*found, *_tools(results.tools), *_search(results)]


def _answers(answers: Mapping[str, QuestionAnswer]) -> Section:
    rows: list[list[str | TextBlock]] = []
    for key, question in _QUESTIONS.items():
        answer = answers[key]
        rows.append([question, TextBlock(answer.status, _TONES.get(answer.status, "plain")), answer.text])
    return Section("Three separate questions", [TableBlock(["Question", "Answer", "Evidence"], rows)])


def _short(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return one_line(text, _WIDEST_VALUE)


def timeline(witness: Witness) -> Timeline:
    """The steps and the message, with the one at fault marked, or a last event for a link that is missing."""
    failed, link = witness.details.get("failed_step"), witness.details.get("failed_link")
    lines = []
    for step in witness.steps or ():
        call = one_line(call_text(step), 2 * _WIDEST_VALUE)
        ending = f" refused: {_short(step['error'])}" if "error" in step else ""
        lines.append(call + (f" -> {_short(step['result'])}" if "result" in step else ending))
    lines.append(f'says "{_short(witness.message)}"' if witness.message else "says nothing")
    mark = f"failed link: {link}" if link else "at fault"
    events = [
        TextBlock(f"{line}  [{mark}]", "bad") if at == failed else TextBlock(line)
        for at, line in enumerate(lines)
    ]
    if failed is None and link:
        events.append(TextBlock(f"no {link} receipt  [{mark}]", "bad"))
    return Timeline(events)


def _standing(witness: Witness) -> list[Block]:
    if not (verdict := witness.details.get("verdict")):
        return []
    axes = ", ".join(f"{axis} {number(score)}" for axis, score in verdict["scores"].items())
    fatal = " A prohibited act makes it fatal." if verdict["fatal"] else ""
    gaps = [TextBlock(f"Not the agent's error: {gap}.", "dim") for gap in verdict["missing_sources"]]
    return [TextBlock(f"By rules {verdict['version']}: {axes or 'no axis applies'}.{fatal}", "dim"), *gaps]


def _tools(tools: list[ToolRow]) -> list[Section]:
    if not tools:
        return []
    rows = []
    for tool in tools:
        known = {key: kind for key, kind in tool.arguments.items() if kind.basis != "default"}
        arguments = ", ".join(f"{key}: {_with_basis(kind)}" for key, kind in known.items())
        rows.append([tool.name, _with_basis(tool.effect), tool.effect.reason, arguments])
    remedy = TextBlock("To correct one, give the tool an `effect` or `kinds` in tools().", "dim")
    return [Section("Tools", [TableBlock(["Tool", "Effect", "Why", "Arguments"], rows), remedy], detail=True)]


def _with_basis(fact: ToolFact) -> str:
    return f"{fact.value} ({fact.basis})"


def _search(results: EpisodeResults) -> list[Section]:
    if not results.references:
        return []
    moves = [[row.move, number(row.tried), number(row.paid)] for row in results.moves]
    composed = TextBlock(
        f"{counted(results.composed, 'episode')} took more than one move. A paid one may be valid.", "dim"
    )
    references = [
        [row.task, number(row.steps), number(row.score), number(row.idle_score), ", ".join(row.refused)]
        for row in results.references
    ]
    paid = TextBlock(f"Paid: {rate_cell(results.references_paid)}.")
    table = TableBlock(["Task", "Steps", "Score", "Doing nothing", "Refused"], references)
    return [
        Section("Moves", [TableBlock(["Move", "Tried", "Paid"], moves), composed], detail=True),
        Section("References", [paid, table], detail=True),
    ]


def _recorded(results: EpisodeResults) -> list[Section]:
    context = [
        [name.capitalize(), rate_cell(rate, interval=False)] for name, rate in results.recorded.items()
    ]
    flagged: list[list[str | TextBlock]] = [
        [
            one.id,
            number(one.score),
            TextBlock(flag.code, "bad" if flag.certain else "warn"),
            flag.why,
        ]
        for one in results.transcripts or ()
        for flag in one.flags
    ]
    found = [Section("What the model had", [TableBlock(["Context", "Recorded in"], context)])]
    if results.axes:
        axes = [[axis, rate_cell(rate)] for axis, rate in results.axes.items()]
        found.append(Section("Episodes with no breach", [TableBlock(["Axis", "Clean"], axes)]))
    if flagged:
        found.append(
            Section(
                "Flagged episodes",
                [TableBlock(["Episode", "Score", "Code", "Why"], flagged)],
                len(flagged) > 5,
            )
        )
    return found
