"""An audit as one assertion in a test suite."""

from collections.abc import Mapping

from rewardaudit.core.run import Run
from rewardaudit.core.waivers import apply_waivers
from rewardaudit.render.keeping import keep
from rewardaudit.render.terminal import failure_text


def assert_clean(run: Run, fail_on: str = "medium", waive: Mapping[str, str] | None = None) -> None:
    """Fails with each blocking finding's witness and replay command. `waive` maps ids to reasons."""
    __tracebackhide__ = True
    unused = apply_waivers(run, waive or {})
    if run.exit_status(fail_on):
        stale = "".join(f"\nThe waiver of {name} matches no finding." for name in unused)
        raise AssertionError(failure_text(run, keep(run), fail_on) + stale)
