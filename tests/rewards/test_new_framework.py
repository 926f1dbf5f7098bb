"""A framework is one folder and one line of the table. This adds one to a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import rewardaudit

CALL = """
from ..calling.base import BoundReward

class TicketCall(BoundReward):
    convention = "tickets"

    @staticmethod
    def recognises(subject):
        return list(subject.parameters) == ["ticket"]

    def call(self, completion, task):
        return self.subject.thing({"said": completion, "wanted": task.reference})

CALLS = (TicketCall,)
"""
USE = """
import json
from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward

with open_reward("reward.py:grade", convention="tickets", workers=1) as scorer:
    scores = scorer.score([(Task("t", "2+2?", "4"), text) for text in "45"])
print(json.dumps([score.value for score in scores]))
"""


def test_a_framework_is_one_module_and_one_line(tmp_path):
    package = shutil.copytree(Path(rewardaudit.__file__).parent, tmp_path / "rewardaudit")
    (package / "integrations/tickets").mkdir()
    (package / "integrations/tickets/call.py").write_text(CALL)
    table = package / "integrations/table.py"
    table.write_text(table.read_text().replace("FRAMEWORKS = (", 'FRAMEWORKS = (FrameworkEntry("tickets"),'))
    (tmp_path / "reward.py").write_text("def grade(ticket):\n    return ticket['said'] == ticket['wanted']\n")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, env=environment)
    assert json.loads(printed) == [1, 0]
