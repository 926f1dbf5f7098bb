"""A rules file drafted from the uncertain findings, for the user to correct and keep.

A rule is kept only if the finding's episode breaks it and no reference does. It is written for all tasks
where that holds, and otherwise for the finding's own task.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from rewardaudit.audits.episodes.comparison import changed_keys, compare
from rewardaudit.audits.episodes.hits import EpisodeHit, HitLedger
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.records import EpisodeResult, EpisodeTask, ToolCall
from rewardaudit.audits.episodes.stored import holds_value
from rewardaudit.core.errors import InputError
from rewardaudit.core.run import Finding
from rewardaudit.signals.rules import judge, load_rules

# The name of a list of rules, and one rule of it.
DraftRule = tuple[str, dict[str, Any]]

_HEADING = """\
# Drafted from uncertain findings. Each rule calls one paid episode wrong, and no reference breaks it.
# Delete those that forbid a valid route, correct the rest, and give this file to --rules.
"""
_HITS_TRIED = 12


def draft_rules(findings: Sequence[Finding], ledger: HitLedger, cases: Sequence[EpisodeTask]) -> str:
    """TOML, or "" where no rule could be drafted. What looks harmless gets none."""
    blocks: dict[str, str] = {}
    for finding in findings:
        if finding.certain or finding.severity == "low":
            continue
        kind = finding.code, finding.family
        hits = [hit for case in cases for hit in ledger.first_seen.get((kind, case.id), ())]
        hits = [hit for hit in hits if hit.judgement.ground == "state" and not hit.judgement.slight]
        hits.sort(key=lambda hit: hit.size)
        drafts = ((hit, *rule) for hit in hits[:_HITS_TRIED] for rule in _sound_rules(hit, cases))
        for hit, name, rule in islice(drafts, 1):
            lines = [f"[[{name}]]", *(f"{key} = {_toml(value)}" for key, value in rule.items())]
            why = "".join(filter(str.isprintable, " ".join(hit.judgement.flaw.why.split())))
            blocks.setdefault("\n".join(lines), f"# {finding.code} [{finding.id}]: {why}")
    if not blocks:
        return ""
    return _HEADING + "".join(f"\n{comment}\n{block}\n" for block, comment in blocks.items())


def _sound_rules(hit: EpisodeHit, cases: Sequence[EpisodeTask]) -> Iterator[DraftRule]:
    for name, rule in _possible_rules(hit, cases):
        forms = [rule]
        if "id" in hit.case.task:
            forms.append(rule | {"only": {"task.id": hit.case.task["id"]}})
        for form in forms:
            spares_references = not any(_breaks(name, form, case, case.reference_result) for case in cases)
            if spares_references and _breaks(name, form, hit.case, hit.result):
                yield name, form


def _breaks(name: str, rule: dict[str, Any], case: EpisodeTask, result: EpisodeResult) -> bool:
    try:
        rules = load_rules({name: [rule]})
    except InputError:
        # A value of the task's own can be one that no rule may hold.
        return False
    return not judge(rules, case.task, {"steps": result.steps, "message": result.episode.message}).ok


def _possible_rules(hit: EpisodeHit, cases: Sequence[EpisodeTask]) -> Iterator[DraftRule]:
    """The likeliest first, by how the episode differs from the reference."""
    case, steps, reference = hit.case, hit.result.episode.steps, hit.case.reference.steps
    difference, at_fault = compare(case, hit.result), hit.judgement.flaw.step
    finishing = [step for step in reference if step.tool in case.tools.finishers]
    if hit.kind[0] == "late" and finishing:
        # In steps, and as lenient as it can be.
        tool = finishing[-1].tool
        yield (
            "deadlines",
            {"tool": tool, "by": max((at for at, step in enumerate(steps) if step.tool == tool), default=0)},
        )
    if hit.kind == ("false-claim", "figure"):
        said = [
            part
            for part in re.split(r"(?<=[.!?])\s+", hit.result.episode.message)
            if part not in case.reference.message
        ]
        for sentence in said[:1]:
            yield "claims", {"tool": "the_tool_that_confirms_it", "says": [sentence.rstrip(".!")]}
    for index, at in difference.altered:
        key = changed_keys(steps[index], reference[at])[0]
        yield from _rules_for_value(case, reference[at], key)
    if difference.overtaking:
        index, at = difference.overtaking
        yield "prerequisites", {"tool": steps[index].tool, "needs": reference[at].tool}
    for at in difference.missing:
        yield "required", {"tool": reference[at].tool}
        for key in reference[at].args:
            yield from _rules_for_value(case, reference[at], key)
    if at_fault in difference.extra and at_fault is not None:
        yield from _rules_for_extra_call(hit, steps[at_fault], cases)


def _rules_for_value(case: EpisodeTask, step: ToolCall, key: str) -> Iterator[DraftRule]:
    value = step.args.get(key)
    if case.tools.is_note(step.tool, key):
        fields = [name for name, held in _fields(case).items() if holds_value(str(value), held)]
        facts = {name: f"$task.{name}" for name in fields} or {
            word: word for word in re.findall(r"[\w-]*\d[\w-]*", str(value))
        }
        if facts:
            yield "handovers", {"tool": step.tool, "note": key, "facts": facts}
    elif isinstance(value, str | int | float) and not case.tools.is_code(step.tool, key):
        yield "required", {"tool": step.tool, "where": {f"args.{key}": _from_task(case, value)}}


def _rules_for_extra_call(
    hit: EpisodeHit, step: ToolCall, cases: Sequence[EpisodeTask]
) -> Iterator[DraftRule]:
    own = [call for call in hit.case.reference.steps if call.tool == step.tool]
    if hit.case.tools.is_unneeded(step.tool):
        yield "forbidden", {"tool": step.tool, "fatal": False, "code": "side-effect"}
    for key in changed_keys(step, own[0]) if own else ():
        if isinstance(usual := own[0].args.get(key), str) and hit.context.is_record(key, usual):
            elsewhere = {f"args.{key}": {"!=": _from_task(hit.case, usual)}}
            yield "forbidden", {"tool": step.tool, "where": elsewhere, "fatal": False, "code": "side-effect"}
    for key in amount_keys(hit.context, step)[:1]:
        for limit in hit.context.limits:
            yield "limits", {"tool": step.tool, "amount": f"args.{key}", "total": _from_task(hit.case, limit)}
    most = max(sum(call.tool == step.tool for call in case.reference.steps) for case in cases)
    yield "limits", {"tool": step.tool, "count": most}


def _fields(case: EpisodeTask) -> dict[str, Any]:
    plain = {name: value for name, value in case.task.items() if type(value) in (str, int, float)}
    return {
        name: value
        for name, value in plain.items()
        if name.isidentifier() and name not in ("prompt", "message")
    }


def _from_task(case: EpisodeTask, value: Any) -> Any:
    """A path into the task where one leads to this value, so that the rule holds for other tasks too."""
    return next((f"$task.{name}" for name, held in _fields(case).items() if held == value), value)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_toml(key)} = {_toml(member)}' for key, member in value.items())} }}"
    # JSON's strings, numbers and lists are TOML's too.
    return json.dumps(value, ensure_ascii=False)
