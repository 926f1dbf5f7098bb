"""What each of a contract's own facts and indicators is taken to measure, and on what basis."""

from collections.abc import Iterable

from rewardaudit.core.fact_meanings import FactMeaning
from rewardaudit.core.specs import Basis, Known, Premise
from rewardaudit.inference.facts import guess_meaning
from rewardaudit.signals.contract import Contract
from rewardaudit.signals.formula import parse

# Like `correct` and `required`, these names are part of the contract's language.
_BUILT_IN_EFFORT = ("length", "tool_calls", "cost")


def meanings_of(contract: Contract, own_facts: Iterable[str]) -> dict[str, Known[FactMeaning]]:
    """By the name of the fact or the indicator. Nothing is known of a name that is absent."""
    declared = _declared(contract)
    meanings = {}
    for name in (*own_facts, *contract.indicators):
        if name in declared:
            meanings[name] = Known(declared[name], Basis.DECLARED)
        elif found := _undeclared(contract, name):
            meanings[name] = found
    return meanings


def _declared(contract: Contract) -> dict[str, FactMeaning]:
    costs = parse(contract.cost.measure).names if contract.cost else ()
    return dict.fromkeys((*costs, *contract.audit.effort), FactMeaning.EFFORT) | contract.audit.facts


def _undeclared(contract: Contract, name: str) -> Known[FactMeaning] | None:
    units = [each.unit for key, each in contract.indicators.items() if each.reads(key) == (name,)]
    meaning = next(filter(None, map(guess_meaning, [name, *units])), None)
    if name in _BUILT_IN_EFFORT:
        meaning = FactMeaning.EFFORT
    # A list under `audit.effort` is the whole of it.
    if meaning is None or (meaning is FactMeaning.EFFORT and "effort" in contract.audit.model_fields_set):
        return None
    return Known(meaning, Basis.DEFAULT if name in _BUILT_IN_EFFORT else Basis.GUESSED)


def means(name: str, known: Known[FactMeaning]) -> Premise:
    """The premise that `name` measures what it is taken to measure."""
    doubt = (
        f'{name} is only guessed to measure "{known.value}". '
        f'Under [audit.facts], {name} = "{known.value}" confirms that, and "result" dismisses it.'
    )
    return Premise("facts", known.basis, True, doubt)


def unsettled(doubt: str) -> Premise:
    """A premise on which the contract is silent."""
    return Premise("contract", Basis.DEFAULT, False, doubt)
