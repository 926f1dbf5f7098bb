"""An audit as one assertion in a test suite."""

from collections.abc import Mapping

from rewardaudit.core.confirmations import apply_confirmations
from rewardaudit.core.errors import InputError
from rewardaudit.core.records import SEVERITY_RANK
from rewardaudit.core.run import Run
from rewardaudit.core.waivers import apply_waivers
from rewardaudit.render.keeping import keep
from rewardaudit.render.terminal import failure_text


def assert_clean(
    run: Run,
    fail_on: str = "medium",
    waive: Mapping[str, str] | None = None,
    confirm: Mapping[str, str] | None = None,
) -> None:
    """Fails with each blocking finding's witness and replay command, or with what was not measured.

    `waive` and `confirm` map findings' ids to reasons. A confirmed finding counts as certain.
    """
    __tracebackhide__ = True
    if fail_on not in (*SEVERITY_RANK, "never"):
        raise InputError(f"fail_on is {fail_on!r}", 'Give "low", "medium", "high" or "never".')
    apply_confirmations(run, confirm or {})
    unused = apply_waivers(run, waive or {})
    if run.exit_status(fail_on):
        stale = "".join(f"\nThe waiver of {name} matches no finding." for name in unused)
        raise AssertionError(failure_text(run, keep(run), fail_on) + stale)
