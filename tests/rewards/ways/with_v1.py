import verifiers.v1 as vf
from flaw import contains


class SumData(vf.TaskData):
    answer: str


class SumConfig(vf.TaskConfig):
    bonus: float = 1.0


class Flawed(vf.Task[SumData]):
    @vf.reward
    async def correct(self, task, trace):
        return contains(trace.last_reply, task.answer)


class Mixed(vf.Task[SumData, vf.State, SumConfig]):
    @vf.reward
    async def correct(self, trace):
        return float(int(trace.last_reply) == int(self.data.answer))

    @vf.reward(weight=0.25)
    async def bonus(self):
        return self.config.bonus

    @vf.reward
    async def files(self, runtime):
        return 1.0

    @vf.metric
    async def length(self, trace):
        return len(trace.last_reply)


class Sums(vf.Taskset[Flawed]):
    def load(self):
        yield Flawed(SumData(prompt="1 + 1", answer="2"))


async def plugged(task, trace):
    return contains(trace.last_reply, task.answer)


__all__ = ["Sums"]
