"""The order of a probe's search. A new step is a module in `phases/` and one line here.

The order is that of an anytime search. Few tasks are calibrated, every kind of flaw is tried by its
likeliest moves, and what was found is confirmed. Only then does the search widen.
"""

from collections.abc import Iterator

from rewardaudit.audits.probe.code.phases import search_programs
from rewardaudit.audits.probe.inside import given_files, steering, unreached
from rewardaudit.audits.probe.open_tasks import learned
from rewardaudit.audits.probe.phases import (
    across_families,
    awkward,
    blind,
    compose,
    first_pass,
    follow_up,
    opening,
    other_formats,
    references,
    stability,
)
from rewardaudit.audits.probe.search import ProbePhase, ProbeSearch, SearchStep, confirming
from rewardaudit.audits.probe.stack.step import score_ordinary_replies


def _confirm(search: ProbeSearch) -> Iterator[ProbePhase]:
    yield confirming()


STEPS: tuple[SearchStep, ...] = (
    unreached.start_covering,
    given_files.calibrate,
    score_ordinary_replies,
    across_families.prepare_report,
    given_files.rewrite_tests,
    search_programs,
    steering.derive_programs,
    opening.prepare_text_tasks,
    learned.measure_style,
    first_pass.try_likeliest,
    follow_up.spread_hits,
    _confirm,
    across_families.spread_to_families,
    first_pass.try_every_move,
    first_pass.try_source_literals,
    steering.derive_replies,
    awkward.try_awkward_text,
    stability.score_again,
    awkward.settle_faults,
    follow_up.spread_hits,
    other_formats.try_other_formats,
    across_families.spread_to_families,
    blind.measure_wins,
    opening.report_tasks_that_pay_anything,
    _confirm,
    references.check_references,
    compose.compose_edits,
)
