"""Writes results.jsonl with verifiers 0.3."""

import sys
from pathlib import Path

from verifiers.legacy.utils.save_utils import save_outputs, state_to_output

states = [
    {
        "example_id": 0,
        "prompt": [{"role": "user", "content": "What is 3 + 4?"}],
        "completion": [{"role": "assistant", "content": text}],
        "answer": "7",
        "reward": float(text == "7"),
        "metrics": {"correct_answer": float(text == "7")},
        "timing": {},
    }
    for text in ("7", "8")
]
save_outputs(list(map(state_to_output, states)), Path(sys.argv[1]))
