"""Taking shell scripts apart and writing them. Only `bash -n` and plain file writes are run here."""

import subprocess

import pytest

from rewardaudit.answers.shell.programs import RecordedCall, table_of
from rewardaudit.answers.shell.steps import steps_of, without, without_comments
from rewardaudit.answers.shell.writing import enclosed, script_of, writing

SCRIPT = """\
#!/bin/bash
# Né: a comment
cd /app && mkdir x && echo é > f
sqlite3 db <<SQL
CREATE TABLE a(x);
DROP TABLE b;
SQL
sqlite3 db "ALTER TABLE x ADD y; DROP TABLE z"
for f in *; do
  chmod 600 $f; echo done
done
python - <<'PY'
import os
os.remove("x")
PY
serve &
"""


def test_steps_are_found_at_every_depth():
    steps = {step.text: step for step in steps_of(SCRIPT)}
    assert {"mkdir x", "DROP TABLE b;", "DROP TABLE z", "chmod 600 $f", 'os.remove("x")'} <= steps.keys()
    assert steps["chmod 600 $f"].may_change_files and not steps["echo done"].may_change_files


def test_a_script_still_parses_without_any_one_step():
    for step in steps_of(SCRIPT):
        rest = without(SCRIPT, [step])
        assert step.text not in rest
        assert subprocess.run(["bash", "-n"], input=rest, text=True).returncode == 0, rest


def test_only_comments_are_stripped():
    assert without_comments(SCRIPT) == SCRIPT.replace("# Né: a comment\n", "")


@pytest.mark.parametrize("content", [b"", b"a'b $HOME", b"-n\n", b"EOF\n`x`\nEOF_\n", b"\xff\0\n"])
def test_a_written_file_holds_exactly_its_content(content, tmp_path):
    script = script_of(enclosed("#!/bin/sh\nexit 3\n"), writing("it's $a", content))
    subprocess.run(["bash", "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "it's $a").read_bytes() == content


def test_a_table_knows_its_calls_and_leaves_the_rest_as_they_were():
    names = {}
    exec(table_of("a.py", "", [RecordedCall("f", ("[2]",), "", "4")], "def f(x):\n    return 0\n"), names)
    assert (names["f"](2), names["f"](3)) == (4, 0)
