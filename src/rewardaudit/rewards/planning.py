"""What a worker is asked to load for a reward in Python, and what is then known of its job."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rewardaudit.core.errors import InputError
from rewardaudit.core.words import listed
from rewardaudit.integrations.calling.conventions import convention_names
from rewardaudit.integrations.configs import JobConfig
from rewardaudit.integrations.job import TrainingJob
from rewardaudit.rewards import jobs
from rewardaudit.workers import naming


@dataclass(frozen=True)
class LoadingPlan:
    # The argument of `integrations.calling.scoring.start`.
    request: dict[str, Any]
    # Each member as it was named, or the recipe that takes it out of a script.
    load: dict[str, Any]
    # The files that decide the score.
    files: list[Path]
    # What a sandboxed worker must also read.
    exposed: list[str]
    config: JobConfig | None
    # The job's settings that the user gave one by one.
    flagged: dict[str, Any]

    @property
    def _scripts(self) -> list[dict[str, Any]]:
        return [recipe for recipe in self.load.values() if isinstance(recipe, dict) and "reader" in recipe]

    @property
    def has_unnamed_source(self) -> bool:
        """Whether the functions may lie outside `files`, so that only the worker can hash them."""
        return bool(self.request["modules"] or self._scripts)

    @property
    def guesses_convention(self) -> bool:
        return self.request["convention"] is None and all(script["name"] for script in self._scripts)

    def job_with(self, about: Mapping[str, Any]) -> tuple[TrainingJob, list[str]]:
        """The job, once the worker has said what the reward declares, and notes on where it came from."""
        stated = self.request["job"]
        tokenizer = about["tokenizer"] or {}
        job = jobs.job_of(stated, about["declared"], tokenizer)
        notes = []
        if self.config:
            notes += jobs.taken_note(self.config.path.name, stated, self.flagged) + self.config.notes
        origin = self.request["names"][0]
        if self._scripts:
            origin = os.path.basename(self._scripts[0]["file"])
        notes += jobs.taken_note(origin, about["declared"], stated) + about["script_notes"]
        if tokenizer and not self.request["tokenizer"]:
            notes.append(f"The tokenizer is that of {tokenizer['name']}, which is on this machine.")
        elif job.completion_limit and not tokenizer:
            notes.append("A token is counted for each word or sign. Give --tokenizer for the policy's own.")
        if job.reply_opening.strip():
            notes.append(
                f"The chat template opens each reply with {job.reply_opening!r}, which no reward sees."
            )
        return job, notes


def plan_loading(members: list[Any], calling: Mapping[str, Any]) -> LoadingPlan:
    convention = calling.get("convention")
    if convention is not None and convention not in convention_names():
        raise InputError(f"{convention!r} is no convention", f"Choose {listed(convention_names(), 'or')}.")
    config = jobs.config_of(calling)
    tokenizer = calling.get("tokenizer") and os.fspath(calling["tokenizer"])
    members = list(map(_anchored, members))
    recipes = [jobs.script_recipe(member, config, tokenizer) for member in members]
    named = [naming.parse(member) for member in members if isinstance(member, str)]
    files = list(dict.fromkeys(spec.path for spec in named if spec.is_file))
    scripts = {recipe["file"] for recipe in recipes if recipe}
    request: dict[str, Any] = {
        "names": list(map(naming.short_name, members)),
        # Only the part of a script that makes the reward is its source.
        "files": [str(file) for file in files if str(file) not in scripts],
        "modules": [spec.home for spec in named if not spec.is_file],
        "convention": convention,
        "options": dict(calling.get("options") or {}),
        "parameters": dict(calling.get("parameters") or {}),
        "weights": calling.get("weights") or [],
        "score_key": calling.get("score_key"),
        "tokenizer": tokenizer,
        "job": jobs.stated_settings(calling, config),
    }
    if config:
        files.append(config.path)
    if config and config.rewards == members:
        request["job"]["names_rewards"] = True
        request["convention"] = convention or config.convention
        request["options"] = config.options | request["options"]
        request["weights"] = request["weights"] or config.settings.get("weights") or []
    load = {f"reward{place}": recipe or members[place] for place, recipe in enumerate(recipes)}
    exposed = [tokenizer] if tokenizer and os.path.exists(tokenizer) else []
    return LoadingPlan(request, load, files, exposed, config, jobs.flagged_settings(calling))


def _anchored(member: Any) -> Any:
    """A notebook's bare name would be taken for a module's."""
    if isinstance(member, str) and naming.parse(member).home.endswith(".ipynb"):
        return os.path.join(os.curdir, os.path.expanduser(member))
    return member
