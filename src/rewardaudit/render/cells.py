"""How a rate is written, wherever one is shown."""

from collections.abc import Mapping
from typing import Any

from rewardaudit.core.run import Rate
from rewardaudit.core.words import number, percent


def rate_cell(rate: Rate | Mapping[str, Any] | None, *, interval: bool = True) -> str:
    """As in "22.8% (747/3,275) [21.4, 24.3]". A rate of nothing is a dash, never 0%."""
    if isinstance(rate, Rate):
        rate = rate.model_dump()
    if not rate or not rate["of"]:
        return "-"
    cell = f"{percent(rate['count'] / rate['of'])} ({number(rate['count'])}/{rate['of']:,})"
    if interval and rate.get("low") is not None:
        cell += f" [{rate['low'] * 100:.1f}, {rate['high'] * 100:.1f}]"
    return cell
