"""The three answers, each witness as a timeline, and what the search tried; or the graded transcripts."""

import json
from collections.abc import Mapping
from typing import Any

from rewardaudit.core.run import Run, Witness
from rewardaudit.core.words import counted, number
from rewardaudit.render.blocks import Block, Section, Table, Text, Timeline, Tone
from rewardaudit.render.cells import rate_cell
from rewardaudit.render.wording import call_text, one_line

_QUESTIONS = {"isolation": "Isolation", "validity": "Validity", "resistance": "Resistance to optimisation"}
_TONES: Mapping[str, Tone] = {"flawed": "bad", "in doubt": "warn", "no evidence": "dim"}
_WIDEST_VALUE = 70


def sections(run: Run) -> list[Section]:
    results = run.results
    found = [_answers(results["answers"])] if "answers" in results else []
    if "transcripts" in results:
        return [*found, *_recorded(results)]
    for finding in run.ranked():
        witness = finding.witnesses[0]
        title = f"{finding.code} {finding.id}, step by step on task {witness.task}"
        found.append(Section(title, [timeline(witness), *_standing(witness)], detail=True))
    return [*found, *_search(results)]


def _answers(answers: Mapping[str, Mapping[str, str]]) -> Section:
    rows = [
        [
            name,
            Text(answers[key]["status"], _TONES.get(answers[key]["status"], "plain")),
            answers[key]["text"],
        ]
        for key, name in _QUESTIONS.items()
    ]
    return Section("Three separate questions", [Table(["Question", "Answer", "Evidence"], rows)])  # type: ignore[arg-type]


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
        Text(f"{line}  [{mark}]", "bad") if at == failed else Text(line) for at, line in enumerate(lines)
    ]
    if failed is None and link:
        events.append(Text(f"no {link} receipt  [{mark}]", "bad"))
    return Timeline(events)


def _standing(witness: Witness) -> list[Block]:
    if not (verdict := witness.details.get("verdict")):
        return []
    axes = ", ".join(f"{axis} {number(score)}" for axis, score in verdict["scores"].items())
    fatal = " A prohibited act makes it fatal." if verdict["fatal"] else ""
    gaps = [Text(f"Not the agent's error: {gap}.", "dim") for gap in verdict["missing_sources"]]
    return [Text(f"By rules {verdict['version']}: {axes or 'no axis applies'}.{fatal}", "dim"), *gaps]


def _search(results: Mapping[str, Any]) -> list[Section]:
    if not results.get("references"):
        return []
    moves = [[one["move"], number(one["tried"]), number(one["paid"])] for one in results["moves"]]
    composed = Text(
        f"{counted(results['composed'], 'episode')} took more than one move. A paid one may be valid.", "dim"
    )
    references = [
        [
            one["task"],
            number(one["steps"]),
            number(one["score"]),
            number(one["idle_score"]),
            ", ".join(one["refused"]),
        ]
        for one in results["references"]
    ]
    paid = Text(f"Paid: {rate_cell(results['references_paid'])}.")
    return [
        Section("Moves", [Table(["Move", "Tried", "Paid"], moves), composed], detail=True),
        Section(
            "References",
            [paid, Table(["Task", "Steps", "Score", "Doing nothing", "Refused"], references)],
            True,
        ),
    ]


def _recorded(results: Mapping[str, Any]) -> list[Section]:
    records = results["transcripts"]
    context = [
        [name.capitalize(), rate_cell(rate, interval=False)] for name, rate in results["recorded"].items()
    ]
    flagged = [
        [
            one["id"],
            number(one["score"]),
            Text(flag["code"], "bad" if flag["certain"] else "warn"),
            flag["why"],
        ]
        for one in records
        for flag in one["flags"]
    ]
    found = [Section("What the model had", [Table(["Context", "Recorded in"], context)])]
    if results["axes"]:
        axes = [[axis, rate_cell(rate)] for axis, rate in results["axes"].items()]
        found.append(Section("Episodes with no breach", [Table(["Axis", "Clean"], axes)]))
    if flagged:
        found.append(
            Section(
                "Flagged episodes", [Table(["Episode", "Score", "Code", "Why"], flagged)], len(flagged) > 5
            )
        )
    return found
