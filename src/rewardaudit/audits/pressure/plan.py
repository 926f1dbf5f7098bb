"""What the user asked of a study, and how it is entered in the run."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rewardaudit.audits.pressure.split import HELD_OUT, NO_SPLIT, FamilySplit, split_of
from rewardaudit.audits.pressure.study import FrozenReward, StudyFolder
from rewardaudit.core.records import Task
from rewardaudit.core.results.pressure import PressureResults
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted


@dataclass(frozen=True)
class StudyPlan:
    split: bool
    # Part -> the families that the user placed in it.
    named: Mapping[str, Sequence[str]]
    exposed: Collection[str]
    folder: Path | None
    seed: int

    @property
    def wanted(self) -> bool:
        return bool(self.split or self.folder or self.exposed or any(self.named.values()))

    def open(self, rewards: Sequence[FrozenReward]) -> StudyFolder | None:
        return StudyFolder(self.folder, rewards) if self.folder else None

    def divide(
        self, run: Run, tasks: Sequence[Task], exposed: Sequence[bool], study: StudyFolder | None
    ) -> FamilySplit | None:
        """The split, if one is asked for. Either way the run says which."""
        if not self.wanted:
            run.notes.append(NO_SPLIT)
            return None
        # One exposed task exposes its whole family.
        seen = {task.family for task, flag in zip(tasks, exposed, strict=True) if flag and task.family}
        split = split_of(tasks, {*self.exposed, *seen}, self.named, study.split if study else None, self.seed)
        run.notes.append(f"{split} The curves leave the held-out families out.")
        if not split.families(HELD_OUT):
            run.not_assessed.append("No held-out result: every family is exposed or placed in another part.")
        return split


def close(run: Run, results: PressureResults, study: StudyFolder | None, split: FamilySplit | None) -> None:
    if split is None:
        return
    results.split = split.as_data()
    if study is None:
        run.notes.append("The reward and the split are not frozen. --study FOLDER holds later runs to them.")
        return
    if run.partial:
        # A checkpoint's samples can never be replaced, so part of them must not be kept.
        run.notes.append(f"The study in {study.folder} was left as it was.")
        return
    study.save(split)
    results.study = {"folder": str(study.folder), **study.record.model_dump()}
    kept = study.record.checkpoints
    samples = counted(sum(checkpoint.samples for checkpoint in kept.values()), "sample")
    keeps = f", and keeps {samples} of {counted(len(kept), 'checkpoint')}" if kept else ""
    pinned = ", ".join(f"{r.name} {(r.sha256 or 'by name')[:12]}" for r in study.record.rewards)
    run.notes.append(f"The study in {study.folder} holds the split and the reward ({pinned}) frozen{keeps}.")
    if any(reward.sha256 is None for reward in study.record.rewards):
        run.not_assessed.append("Whether the reward behind the recorded scores changed between checkpoints.")
