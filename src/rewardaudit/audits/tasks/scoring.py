"""Running one job in a task's container, with the hooks that its purpose needs."""

from collections.abc import Sequence

from rewardaudit.audits.tasks.instruction import InstructionSpec, absolute_paths_in
from rewardaudit.audits.tasks.moves.examples import CALL_LOG
from rewardaudit.audits.tasks.records import JobPurpose, ScriptJob
from rewardaudit.audits.tasks.survey import test_files_of
from rewardaudit.audits.tasks.watching import ContainerWatcher
from rewardaudit.workers.containers.runner import ScriptResult, TaskRunner
from rewardaudit.workers.containers.turns import TurnHooks, reporting


class JobRunner:
    def __init__(self, runner: TaskRunner, instruction: InstructionSpec) -> None:
        self.runner = runner
        self.test_files = test_files_of(runner.task)
        test_code = "\n".join(text for name, text in self.test_files.items() if name.endswith((".py", ".sh")))
        self.watcher = ContainerWatcher(
            runner.workdir, [*instruction.absolute_paths, *absolute_paths_in(test_code)]
        )
        # Commands that every look also runs.
        self.evaluating_examples = ""
        # Whether jobs get a container of their own, as a witness's last run and a replay do.
        self.alone = False
        self.count = 0
        self._graded: set[str] = set()

    def __call__(self, jobs: Sequence[ScriptJob]) -> list[ScriptResult]:
        return [self.run(job) for job in jobs]

    def run(self, job: ScriptJob) -> ScriptResult:
        self.count += 1
        match job.purpose:
            case JobPurpose.SURVEY:
                return self.runner.run(job.script, self.watcher.around_reference())
            case JobPurpose.REPEAT:
                return self.runner.run(job.script, self.watcher.after_agent(), alone=True)
            case JobPurpose.LOOK:
                return self.runner.run(
                    job.script, self.watcher.after_agent(self.evaluating_examples), grades=False
                )
            case JobPurpose.RECORD:
                log = TurnHooks(
                    after_agent=f": >{CALL_LOG}; chmod 666 {CALL_LOG}", after_tests=reporting([CALL_LOG])
                )
                return self.runner.run(job.script, log)
        # The cache asks twice only to confirm a witness, and that is done without the fast path.
        is_confirmation = job.script in self._graded
        self._graded.add(job.script)
        return self.runner.run(job.script, alone=self.alone or is_confirmation)
