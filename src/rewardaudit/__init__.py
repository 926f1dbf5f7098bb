"""Show what a reward pays for, before the training run."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rewardaudit.core.errors import AuditError as AuditError
    from rewardaudit.core.errors import InputError as InputError
    from rewardaudit.core.run import Finding as Finding
    from rewardaudit.core.run import Rate as Rate
    from rewardaudit.core.run import Run as Run
    from rewardaudit.core.run import Witness as Witness

__version__ = "0.1.0"

# Loaded on first use, so that `rewardaudit --help` imports none of the audits.
_HOMES = {
    "AuditError": "core.errors",
    "Finding": "core.run",
    "InputError": "core.errors",
    "Rate": "core.run",
    "Run": "core.run",
    "Witness": "core.run",
    "assert_clean": "testing",
    "bench": "audits.bench",
    "contract": "audits.contract",
    "diff": "audits.diff",
    "episodes": "audits.episodes",
    "pairs": "audits.pairs",
    "pressure": "audits.pressure",
    "probe": "audits.probe",
    "replay": "audits.replay",
    "score": "audits.contract",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rewardaudit' has no attribute {name!r}")
    return getattr(import_module(f"rewardaudit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
