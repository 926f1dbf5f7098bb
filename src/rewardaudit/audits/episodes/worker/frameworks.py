"""Starts a worker, and passes on what a framework's environment has to tell the reader of the run."""

from __future__ import annotations

from typing import Any

from . import stepping


def start(options: dict[str, Any], environment: Any, **functions: Any) -> stepping.EpisodeHost:
    host = stepping.start(options, environment, **functions)
    host.about["notes"] = list(getattr(environment, "audit_notes", ()))
    return host
