"""One cause, one item: the findings grouped by the line of the reward that lets them through.

`tracing` runs each witness again beside a right answer and an unpaid wrong one, `blame` compares the three
traces, and `wording` says what the blamed code does.
"""

from rewardaudit.audits.probe.causes.tracing import trace_causes

__all__ = ["trace_causes"]
