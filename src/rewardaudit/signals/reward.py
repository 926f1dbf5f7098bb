"""A contract and a measuring function make an ordinary reward."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.signals.calculator import calculate
from rewardaudit.signals.contract import Contract, ContractLike, as_contract
from rewardaudit.signals.facts import Facts


def as_reward(
    contract: ContractLike, measure: Callable[..., Any], *, parts: bool = False
) -> Callable[..., Any]:
    """A reward with the parameters of `measure`, which returns the verified values as a dict or as `Facts`.

    For a trainer that calls in batches, `measure` returns a list and so does the reward. None, for
    "does not apply", is passed on. With `parts`, a score is a dict of performances beside "score".
    """
    terms = as_contract(contract)
    refuse_self_report(terms)

    def signal(measured: Any) -> Any:
        if measured is None:
            return None
        if isinstance(measured, list | tuple):
            return [signal(each) for each in measured]
        if not isinstance(measured, Facts | Mapping):
            cause = f"the measuring function returned {measured!r:.60}"
            raise InputError(cause, "Return a dict of verified values by name, or Facts.")
        card = calculate(terms, measured)
        return card.parts() if parts else card.signal

    def reward(*arguments: Any, **named: Any) -> Any:
        return signal(measure(*arguments, **named))

    async def awaited(*arguments: Any, **named: Any) -> Any:
        return signal(await measure(*arguments, **named))

    return functools.wraps(measure)(awaited if inspect.iscoroutinefunction(measure) else reward)


def refuse_self_report(contract: Contract) -> None:
    """Such a scheme can be described and audited, but nothing is paid under it."""
    for name, gauge in contract.plan.gauges.items():
        if gauge.believes and gauge.counts:
            cause = (
                f"indicators.{name}: rests on what the policy says or writes, which is never a measurement"
            )
            raise InputError(
                cause, "Have a trusted component measure it. `rewardaudit contract` shows the risk."
            )
