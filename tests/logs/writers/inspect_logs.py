"""Writes one log in both of Inspect's forms, with Inspect."""

import sys

from inspect_ai.log import EvalConfig, EvalDataset, EvalLog, EvalSample, EvalSpec, write_eval_log
from inspect_ai.model import ChatMessageUser, ContentReasoning, ContentText, ModelOutput
from inspect_ai.scorer import Score

spec = EvalSpec(
    created="2026-01-01T00:00:00+00:00",
    task="sums",
    dataset=EvalDataset(),
    model="none/none",
    config=EvalConfig(),
)
samples = [
    EvalSample(
        id="a",
        epoch=epoch,
        input=[ChatMessageUser(content="What is 3 + 4?")],
        target="7",
        output=ModelOutput.from_content("none", [ContentReasoning(reasoning="Hmm."), ContentText(text=text)]),
        scores={"match": Score(value=value)},
    )
    for epoch, text, value in ((1, "7", "C"), (2, "8", "I"))
]
for ending in ("eval", "json"):
    write_eval_log(
        EvalLog(status="success", eval=spec, samples=samples), f"{sys.argv[1]}/{ending}/log.{ending}"
    )
