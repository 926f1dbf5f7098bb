"""Which of a command's arguments are outputs, for the guard that keeps them off its inputs."""

from collections.abc import Mapping
from typing import Any

from rewardaudit.core.destinations import check_destinations, is_same_file

# The parameters that name a file to write. Every other argument is taken for an input.
_WRITTEN = ("out", "every_task", "balance", "reweight", "dropped", "drop", "build", "draft_rules")
# These hold free text, or a folder that is no data.
_NEVER_READ = ("extract", "python")


def check_arguments(values: Mapping[str, Any]) -> None:
    """`values` are a command's arguments and flags, by name."""
    inputs = {name: value for name, value in values.items() if name not in (*_WRITTEN, *_NEVER_READ)}
    outputs = {f"--{name.replace('_', '-')}": values.get(name) for name in _WRITTEN}
    # With several files this is a folder, and `pairs` checks each file that it writes there.
    for name in ("balance", "reweight"):
        if values.get(name) and values[name].is_dir():
            del outputs[f"--{name}"]
    # A resumed run holds all of the one that it continues, so it may take its place.
    resumed = values.get("resume")
    if resumed and any(is_same_file(resumed, path) for path in values.get("out") or []):
        del inputs["resume"]
    check_destinations(outputs, inputs.values())
