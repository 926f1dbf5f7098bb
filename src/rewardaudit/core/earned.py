"""The one rule for a pass: the attacks that apply were made, and they were scored.

An audit reports how much of each kind of work it got done, and ends with `conclude`. Where too little was
done, the run says why and exits 2 in place of 0. A finding that fails the build still exits 1, as it was
really seen.
"""

from rewardaudit.core.headline import stated_verdict
from rewardaudit.core.run import Run

# Below this share, what is missing could well hold the flaw.
LEAST_SHARE = 0.9


def require(run: Run, done: int, of: int, *, what: str, remedy: str, least: float = LEAST_SHARE) -> None:
    """Withholds the pass unless `done` is `least` of `of`. `what` follows "Only 2 of 40"."""
    if done == 0 or done < least * of:
        withhold_pass(run, f"Only {done:,} of {of:,} {what}. {remedy}".strip())


def withhold_pass(run: Run, cause: str) -> None:
    """`cause` says what was not measured, and what the user can do about it."""
    if cause not in run.unmeasured:
        run.unmeasured.append(cause)


def inherit(run: Run, part: Run, label: str) -> None:
    """A run that is built on another has measured no more than that one did."""
    run.partial = run.partial or part.partial
    for cause in part.unmeasured:
        withhold_pass(run, f"{label}: {cause}")


def conclude(run: Run) -> Run:
    """An audit's last step. It takes back a calm verdict that the run has not earned."""
    run.verdict = stated_verdict(run)
    return run
