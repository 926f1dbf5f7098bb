"""Writes a dump with verl's own function, cut out of its trainer, which cannot be imported without torch."""

import ast
import json
import os
import sys
from importlib.metadata import distribution

source = distribution("verl").locate_file("verl/trainer/ppo/v1/trainer_base.py").read_text()
writer = next(
    node for node in ast.walk(ast.parse(source)) if getattr(node, "name", "") == "_write_generations"
)
names = {"os": os, "json": json}
exec(ast.unparse(writer), names)
extra = {"uid": ["5e_0_0", "5e_1_0"], "acc": [1.0, 0.0]}
names["_write_generations"](["What is 3 + 4?"] * 2, ["7", "8"], ["7"] * 2, [1.0, 0.0], extra, sys.argv[1], 3)
