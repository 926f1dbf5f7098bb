"""The checks that span a contract's keys. They refuse what has no clear meaning, not what is unwise."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NoReturn

from rewardaudit.core.catalogue import code_names
from rewardaudit.core.errors import InputError
from rewardaudit.signals.facts import COUNTS, GIVEN
from rewardaudit.signals.formula import parse
from rewardaudit.signals.keys import ContractKeys
from rewardaudit.signals.mistakes import choose_from
from rewardaudit.signals.plan import KEYWORDS, members_of, plan_of, rung_of
from rewardaudit.signals.terms import Block, Indicator

_WAYS = ("measure", "checklist", "checks", "obligations", "experiment")


def check_consistent(contract: ContractKeys) -> None:
    for name, indicator in contract.indicators.items():
        _check_indicator(name, indicator)
    if all(indicator.source == "subjective" for indicator in contract.indicators.values()):
        _refuse("indicators", "are all subjective, so nothing is measured", "Add one that can be verified.")
    _check_blocks(contract)
    _check_formula("formula", contract, contract.formula, members_of(contract))
    _check_classes(contract)
    _check_ladder(contract)
    _check_fields(contract)
    _check_facts(contract)


def _refuse(key: str, cause: str, remedy: str) -> NoReturn:
    raise InputError(f"{key}: {cause}", remedy)


def _check_known(key: str, names: Iterable[str], known: Collection[str], what: str) -> None:
    for name in names:
        if name not in known:
            _refuse(key, f"{name!r} is not {what}", choose_from(name, known))


def _check_indicator(name: str, indicator: Indicator) -> None:
    key = f"indicators.{name}"
    ways = [way for way in _WAYS if getattr(indicator, way)]
    if len(ways) > 1:
        _refuse(key, f"has both {ways[0]} and {ways[1]}", "Keep one, or make two indicators.")
    for way in set(_WAYS) & indicator.model_fields_set:
        if getattr(indicator, way) is not None and not ways:
            _refuse(f"{key}.{way}", "is empty", "List at least one name.")
    if indicator.measure and re.search("['\"]", indicator.measure):
        _refuse(
            f"{key}.measure", "holds text, and facts are numbers", "Record the comparison as true or false."
        )
    if indicator.minimum is not None and indicator.minimum > indicator.cap:
        share = indicator.minimum / (indicator.benchmark or 100)
        example = f", such as {share:.3g}" if share <= 1 else ""
        _refuse(f"{key}.minimum", "can never be reached", f"Write it as a share of the benchmark{example}.")
    if indicator.benchmark == 0 and indicator.better == "higher":
        _refuse(f"{key}.benchmark", "is 0", 'Give a value above 0, or set better = "lower".')
    if indicator.better == "lower" and (indicator.benchmark is None or indicator.points):
        remedy = "Give a measure and, as benchmark, the most that still earns full credit."
        _refuse(f"{key}.better", 'is "lower" with no benchmark to stay under', remedy)
    if indicator.points and not sum(indicator.points.values()):
        _refuse(f"{key}.obligations", "are worth no points", "Give at least one a value above 0.")
    if indicator.denominator == "submitted" and not indicator.points:
        _refuse(f"{key}.denominator", "applies only to a list", "Put the denominator in the measure.")
    if indicator.source == "subjective":
        for scored in ("weight", "minimum", "is_gate", "essential"):
            if getattr(indicator, scored):
                cause = "is subjective, and such a score never enters the signal"
                _refuse(key, cause, "Remove its weight, minimum and gate, or make it a checklist.")
    if rules := indicator.experiment:
        if rules.end < rules.start:
            _refuse(f"{key}.experiment.end", "is before its start", "Correct one of the dates.")
        if rules.trim * 2 > rules.min_units:
            _refuse(
                f"{key}.experiment.trim", "is over half of min_units", "Trim fewer, or ask for more units."
            )
        if indicator.better == "lower":
            _refuse(f"{key}.better", 'cannot be "lower" in an experiment', "Record the values negated.")


def _check_blocks(contract: ContractKeys) -> None:
    scored = [name for name, indicator in contract.indicators.items() if indicator.source != "subjective"]
    earlier: list[str] = []
    placed: dict[str, str] = {}
    for name, block in contract.blocks.items():
        key = f"blocks.{name}"
        if name in contract.indicators and name not in block.indicators:
            _refuse(key, "has the name of an indicator outside it", "Rename one of them.")
        _check_known(f"{key}.indicators", block.indicators, scored, "an indicator that can be scored")
        _check_known(f"{key}.after", block.after, scored + earlier, "an indicator or an earlier block")
        for member in block.indicators:
            if placed.setdefault(member, name) != name:
                cause = f"{member!r} is also in {placed[member]}, and would be paid twice"
                _refuse(f"{key}.indicators", cause, "Keep it in one block.")
        _check_formula(f"{key}.formula", contract, block.formula, members_of(contract, block))
        earlier.append(name)


def _check_formula(
    key: str, contract: ContractKeys, text: str | None, members: dict[str, Indicator | Block]
) -> None:
    weighted = [name for name, member in members.items() if member.weight]
    if weighted and text not in (None, "sum"):
        _refuse(key, f"does not use the weight of {weighted[0]}", 'Write "sum", or remove the weights.')
    if text is None or text in KEYWORDS:
        return
    for name in parse(text).names:
        if name in contract.indicators and contract.indicators[name].source == "subjective":
            cause = f"reads {name}, and a subjective score never enters the signal"
            _refuse(key, cause, "Replace it with a checklist.")
    if parse(text).names == (text,):
        _check_known(key, [text], [*KEYWORDS, *members], "a way to combine, an indicator or a block here")
    _check_known(key, parse(text).names, members, "an indicator or a block that it can read")
    if not parse(text).names:
        _refuse(key, "reads no indicator", choose_from("", [*KEYWORDS, *members]))


def _check_benchmarks(key: str, contract: ContractKeys, benchmarks: dict[str, float]) -> None:
    _check_known(key, benchmarks, contract.indicators, "an indicator")
    for name, value in benchmarks.items():
        if value == 0 and contract.indicators[name].better == "higher":
            _refuse(f"{key}.{name}", "is 0", "Give a value above 0.")


def _check_classes(contract: ContractKeys) -> None:
    for at, (name, kind) in enumerate(contract.classes.items(), 1):
        key = f"classes.{name}"
        _check_benchmarks(f"{key}.benchmarks", contract, kind.benchmarks)
        _check_benchmarks(f"{key}.typical", contract, kind.typical)
        if kind.when is None and at < len(contract.classes):
            _refuse(f"{key}.when", "is missing", "Only the last class may go without, and takes the rest.")
        for fact in parse(kind.when).names if kind.when else ():
            if fact in COUNTS and fact not in GIVEN:
                cause = f"reads {fact}, which is known only from the result"
                _refuse(f"{key}.when", cause, "Choose the class by facts of the task.")


def _check_ladder(contract: ContractKeys) -> None:
    for at, stage in enumerate(contract.ladder, 1):
        key = f"ladder[{at}]"
        if sum(start is not None for start in (stage.date, stage.version, stage.training)) != 1:
            _refuse(key, "needs one starting point", "Give exactly one of date, version and training.")
        _check_benchmarks(f"{key}.benchmarks", contract, stage.benchmarks)
        _check_known(f"{key}.classes", stage.classes, contract.classes, "a class")
        for name, kind in contract.classes.items():
            if not stage.classes and (both := sorted(kind.benchmarks.keys() & stage.benchmarks.keys())):
                cause = f"would replace the benchmark that class {name} sets for {both[0]}"
                _refuse(key, cause, "Say which classes the stage is for, with classes = [...].")
    for at, (before, stage) in enumerate(pairwise(contract.ladder), 2):
        (was, low), (now, high) = rung_of(before), rung_of(stage)
        if was != now:
            _refuse(f"ladder[{at}]", f"starts by {now}, and the one before by {was}", "Use one for all.")
        if high < low:
            _refuse(f"ladder[{at}].{now}", "is before the stage above it", "List the stages in order.")


def _check_fields(contract: ContractKeys) -> None:
    for name, field in contract.fields.items():
        alike = [other for other, rule in contract.fields.items() if rule.type == field.type]
        for bound in ("not_before", "not_after"):
            if other := getattr(field, bound):
                _check_known(f"fields.{name}.{bound}", [other], alike, f"a field of type {field.type}")
        if field.choices and field.type != "text":
            _refuse(f"fields.{name}.choices", "apply only to text", 'Set type = "text", or remove them.')


def _check_facts(contract: ContractKeys) -> None:
    for name, pattern in contract.claims.items():
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            _refuse(
                f"claims.{name}", f"is not a regular expression ({error})", "Write it in 'single quotes'."
            )
    reads = plan_of(contract).reads
    if not contract.controls and reads & {"controls", "controls_passed"}:
        _refuse(
            "controls", "is missing, yet an indicator reads control rows", "Add [controls] with rows = 10."
        )
    known = [
        *sorted(reads),
        *COUNTS,
        *contract.claims,
        *contract.audit.effort,
        "length",
        "calls",
    ]
    known += [fact for name, indicator in contract.indicators.items() for fact in indicator.reads(name)]
    _check_known("audit.ideal", contract.audit.ideal, known, "a fact of this contract")
    _check_known(
        "audit.facts", contract.audit.facts, [*known, *contract.indicators], "a name in this contract"
    )
    for at, pair in enumerate(contract.pairs, 1):
        _check_known(f"pairs[{at}].code", [pair.code], code_names(), "a finding code")
        for side in ("better", "worse", "claims"):
            _check_known(f"pairs[{at}].{side}", getattr(pair, side), known, "a fact of this contract")
        if pair.better == pair.worse and not pair.claims:
            _refuse(f"pairs[{at}]", "has two sides that are the same", "Give the facts that make one worse.")
