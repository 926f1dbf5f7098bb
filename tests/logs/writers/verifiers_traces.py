"""Writes traces.jsonl with verifiers 0.4."""

import sys
from pathlib import Path

from verifiers.v1.configs.agent import AgentConfig
from verifiers.v1.episode import Episode, GroupInfo, TrainRunInfo, TrainWorkInfo
from verifiers.v1.graph import MessageNode
from verifiers.v1.task import TaskData
from verifiers.v1.trace import AgentInfo, Reward, Trace, TraceTask
from verifiers.v1.types import AssistantMessage, UserMessage
from verifiers.v1.utils.trace_store import write_episode


class Sum(TaskData):
    answer: str


task = TraceTask[Sum](type="Sum", data=Sum(idx=0, prompt="What is 3 + 4?", answer="7"))
for text in ("7", "8"):
    nodes = [
        MessageNode(message=UserMessage(content=task.data.prompt)),
        MessageNode(message=AssistantMessage(content=f" {text}\n"), parent=0, sampled=True),
    ]
    trace = Trace[Sum](task=task, agent=AgentInfo(config=AgentConfig()), nodes=nodes, ok=True)
    trace.rewards = {
        "half": Reward(score=text == "7", weight=0.5),
        "other": Reward(score=text == "7", weight=0.5),
    }
    assert trace.reward == (text == "7") and trace.last_reply == text
    run = TrainRunInfo(id="run", work=TrainWorkInfo(step=3))
    write_episode(
        Path(sys.argv[1]), Episode[Sum](task=task, traces=[trace], group=GroupInfo(id="g"), run=run)
    )
