"""The datasets and logs of verl, TRL, verifiers and Inspect, read as they lie."""

from rewardaudit.readers.logs.log import Log, open_log

__all__ = ["Log", "open_log"]
