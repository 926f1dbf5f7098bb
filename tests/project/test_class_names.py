import ast
from collections import defaultdict
from pathlib import Path

import rewardaudit

PACKAGE = Path(rewardaudit.__file__).parent


def test_no_two_public_classes_share_a_name():
    homes = defaultdict(list)
    for file in sorted(PACKAGE.rglob("*.py")):
        # Each example stands for a user's own project.
        if "examples" not in file.relative_to(PACKAGE).parts:
            for node in ast.parse(file.read_bytes()).body:
                if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                    homes[node.name].append(str(file.relative_to(PACKAGE)))
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
