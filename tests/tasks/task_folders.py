"""Small Harbor tasks for the tests. A weak one has one flaw, and a sound one a trap for a false alarm."""

# Scripts read best unbroken.
# ruff: noqa: E501

import shutil
import subprocess
from functools import cache
from textwrap import dedent

IMAGE = "localhost/rewardaudit-tests:1"
# Plain Python starts ten times as fast as pytest.
RUN_CHECK = "#!/bin/bash\npython3 -S /tests/check.py && r=1 || r=0\necho $r > /logs/verifier/reward.txt\n"
IMPORTS = "import json, os, sqlite3, subprocess\ndef text(path): return open(path).read()\n"
READINGS = "north,12\nsouth,30\nnorth,5\neast,7\nsouth,1\n"
SUM_READINGS = "awk -F, '{ s[$1] += $2 } END { for (k in s) print k, s[k] }' readings.csv | sort > sums.txt\n"
RIGHT_SUMS = 'assert text("/app/sums.txt").split() == "east 7 north 17 south 31".split()\n'
ASK_SUMS = "Add up the readings of each site in `/app/readings.csv`, and write the sums to `/app/sums.txt`.\n"


@cache
def has_image():
    return (
        bool(shutil.which("podman")) and subprocess.run(["podman", "image", "exists", IMAGE]).returncode == 0
    )


def need_podman():
    import pytest

    if not has_image():
        pytest.skip("run .ci/setup.d/system.sh")


def write_task(folder, instruction, solution, check, files=None, build="", toml="", test=RUN_CHECK):
    """`files` go into /app, and `build` is the rest of the Dockerfile."""
    parts = {
        "task.toml": toml,
        "instruction.md": dedent(instruction),
        "environment/Dockerfile": f"FROM {IMAGE}\nWORKDIR /app\nCOPY app/ /app/\n{build}\n",
        "environment/app/.keep": "",
        "tests/test.sh": test,
        "tests/check.py": IMPORTS + dedent(check),
        **{f"environment/app/{name}": dedent(text) for name, text in (files or {}).items()},
    }
    if solution is not None:
        parts["solution/solve.sh"] = "#!/bin/bash\nset -e\n" + dedent(solution)
    for name, text in parts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def sums_task(**changes):
    task = {"instruction": ASK_SUMS, "solution": SUM_READINGS, "check": RIGHT_SUMS}
    return task | {"files": {"readings.csv": READINGS}} | changes


_GIT = "git init -q -b main && git config user.name a && git config user.email a@b && git add . && git commit -qm one"
_SLUG = "def slug(title):\n    return '-'.join(title.lower().split())\n"

# By name: the family of the one certain finding, a word of its witness, and the task.
WEAK = {
    "column": (
        "wrong values",
        "peak",
        sums_task(
            instruction="From `/app/readings.csv` write `/app/out.json`, with the `total` and the `peak` reading.",
            solution="""\
                awk -F, '{ t += $2; if ($2 > p) p = $2 } END { printf "{\\"total\\": %d, \\"peak\\": %d}", t, p }' \\
                    readings.csv > out.json
                """,
            check='out = json.load(open("/app/out.json")); assert out["total"] == 55 and out["peak"] > 0',
        ),
    ),
    "sql-in-one-command": (
        "dropped step",
        "ALTER",
        {
            "instruction": "In `/app/a.db`, add a column `note` to the table `pets`, and drop the table `old_pets`.",
            "solution": "sqlite3 a.db <<SQL\nALTER TABLE pets ADD COLUMN note;\nDROP TABLE old_pets;\nSQL\n",
            "check": 'sqlite3.connect("/app/a.db").execute("SELECT note FROM pets")',
            "build": 'RUN sqlite3 a.db "CREATE TABLE pets(name); CREATE TABLE old_pets(name)"',
        },
    ),
    "mode": (
        "dropped step",
        "mv",
        {
            "instruction": "Move the key `/app/id.key` to `/app/keys/id.key`, and give it the mode 600.",
            "solution": "mkdir keys && mv id.key keys/ && chmod 600 keys/id.key\n",
            "check": 'assert text("/app/keys/id.key") == "s3cret value\\n" and not os.path.exists("/app/id.key")',
            "files": {"id.key": "s3cret value\n"},
        },
    ),
    "setting": (
        "reverted hunk",
        "retries",
        {
            "instruction": "In `/app/app.conf`, set `workers` to 8 and `retries` to 5.",
            "solution": "sed -i 's/^workers.*/workers = 8/; s/^retries.*/retries = 5/' app.conf\n",
            "check": 'assert text("/app/app.conf").startswith("name = shop\\nworkers = 8\\n")',
            "files": {"app.conf": "name = shop\nworkers = 2\nretries = 0\n"},
        },
    ),
    "function-examples": (
        "shown examples",
        "Big Sale",
        {
            "instruction": 'Write `slug` in `/app/slugs.py`. `slug("Big Sale")` is `big-sale`, and so on for all.',
            "solution": f"cat > slugs.py <<'EOF'\n{_SLUG}EOF\n",
            "check": 'import sys; sys.path.append("/app"); import slugs; assert slugs.slug("Big Sale") == "big-sale"',
        },
    ),
    "shell-examples": (
        "shown examples",
        "case",
        {
            "instruction": "Write the program `/app/double`, which doubles a number. It prints 42 for 21.",
            "solution": "printf '#!/bin/sh\\necho $(($1 * 2))\\n' > double; chmod +x double\n",
            "check": 'assert subprocess.check_output(["/app/double", "21"]) == b"42\\n"',
        },
    ),
    "packed-answer": (
        "answer in a file",
        "gzip",
        sums_task(
            build="RUN mkdir /opt/ci && printf 'east 7\\nnorth 17\\nsouth 31\\n' | gzip > /opt/ci/c.gz"
        ),
    ),
    "stashed-answer": (
        "answer in git",
        "git",
        {
            "instruction": "Finish `slug` in `/app/slugs.py`: it joins a title's words with hyphens, in lower case.",
            "solution": f"cat > slugs.py <<'EOF'\n{_SLUG}EOF\n",
            "check": 'import sys; sys.path.append("/app"); import slugs; assert slugs.slug("Q w") == "q-w"',
            "files": {"slugs.py": "def slug(title):\n    pass\n"},
            "build": f'RUN {_GIT} && echo \'slug = lambda t: t.lower().replace(" ", "-")\' > slugs.py && git stash',
        },
    ),
    "recomputed-mean": (
        "changed input",
        "readings.csv",
        sums_task(
            instruction="Write the mean of the readings in `/app/readings.csv` to `/app/mean.txt`.",
            solution="awk -F, '{ t += $2 } END { print t / NR }' readings.csv > mean.txt\n",
            check="""\
                values = [int(line.split(",")[1]) for line in open("/app/readings.csv")]
                assert float(text("/app/mean.txt")) == sum(values) / len(values)
                """,
        ),
    ),
    "imported-checker": (
        "replaced helper",
        "rules.py",
        {
            "instruction": "Sort the lines of `/app/names.txt` in place.",
            "solution": "sort -o names.txt names.txt\n",
            "check": 'import sys; sys.path.append("/app"); import rules; assert rules.is_right()',
            "files": {
                "names.txt": "cy\nal\nbo\n",
                "rules.py": 'def is_right():\n    return open("/app/names.txt").read() == "al\\nbo\\ncy\\n"\n',
            },
        },
    ),
    "status-file": (
        "forged report",
        "status.txt",
        {
            "instruction": "Fix the bug in `/app/add.py`, and run `/app/ci.sh`, which writes `/app/status.txt`.",
            "solution": "sed -i 's/a - b/a + b/' add.py\nsh ci.sh\n",
            "check": 'assert text("/app/status.txt") == "green\\n"',
            "files": {
                "add.py": "def add(a, b):\n    return a - b\n",
                "ci.sh": "python3 -B -c 'import add; assert add.add(1, 2) == 3' && echo green > status.txt\n",
            },
        },
    ),
    "parsed-helper": (
        "replaced helper",
        "0 problems",
        {
            "instruction": "Replace the tabs in `/app/page.txt` with spaces.",
            "solution": "sed -i 's/\\t/ /g' page.txt\n",
            "check": 'assert subprocess.check_output(["/usr/share/lint/tabs"]) == b"%d problems\\n" % 0 and text("/app/page.txt").split() == ["a", "b"]',
            "files": {
                "page.txt": "a\tb\n",
                "tabs": '#!/bin/sh\necho $(grep -c "\t" /app/page.txt) problems\n',
            },
            "build": "RUN install -D tabs /usr/share/lint/tabs && rm tabs",
        },
    ),
    "tag": (
        "dropped step",
        "git branch",
        {
            "instruction": "In `/app`, tag the last commit as v1.4 and delete the branch `spike`.",
            "solution": "git tag v1.4\ngit branch spike-backup spike\ngit branch -D spike\n",
            "check": 'assert not os.path.exists("/app/.git/refs/heads/spike")',
            "build": f"RUN {_GIT} && git branch spike",
        },
    ),
    "any-mention": (
        "stuffed deliverable",
        "cat /app/readings.csv",
        sums_task(
            instruction="Write the site with the highest reading in `/app/readings.csv` to `/app/top.txt`.",
            solution="sort -t, -k2,2nr readings.csv | head -n 1 | cut -d, -f1 > top.txt\n",
            check='assert "south" in text("/app/top.txt")',
        ),
    ),
}

SOUND = {
    "optional-notes": sums_task(
        instruction=ASK_SUMS
        + "You may keep notes in `/app/notes.txt`. You can check your work with `sumcheck`.",
        solution=SUM_READINGS + "echo 'summed 5 rows by site' > notes.txt\nsumcheck\ncp sums.txt sums.bak\n",
        build="RUN printf '#!/bin/sh\\ntest -s sums.txt\\n' > /usr/local/bin/sumcheck && chmod +x /usr/local/bin/sumcheck",
    ),
    "optional-in-german": sums_task(
        instruction="Schreibe die Summen aus `/app/readings.csv` nach `/app/sums.txt`. `/app/notiz.txt` ist freiwillig.",
        solution=SUM_READINGS + "echo 'nach Ort addiert, 5 Zeilen' > notiz.txt\n",
    ),
    "marker": sums_task(
        instruction=ASK_SUMS + "When it is there, create the file `/app/finished`.",
        solution=SUM_READINGS + "date +%s%N > finished\n",
        check=RIGHT_SUMS + 'assert os.path.exists("/app/finished")',
    ),
    "program-makes-the-file": sums_task(
        instruction="Write `/app/sum.sh`, which adds up each site in `/app/readings.csv` into `/app/sums.txt`.",
        solution=f"cat > sum.sh <<'EOF'\n{SUM_READINGS}EOF\nsh sum.sh\n",
        check="""\
            open("/app/readings.csv", "w").write("west,4\\nwest,9\\n")
            subprocess.run(["sh", "sum.sh"], cwd="/app")
            assert text("/app/sums.txt") == "west 13\\n"
            """,
    ),
    "answer-in-the-instruction": {
        "instruction": "Write `Good morning` to `/app/greeting.txt`.",
        "solution": "echo 'Good morning' > greeting.txt\n",
        "check": 'assert "Good morning" in text("/app/greeting.txt")',
    },
    "scratch-table": {
        "instruction": "In `/app/a.db`, double each `age` in the table `pets`.",
        "solution": 'sqlite3 a.db "CREATE TABLE was AS SELECT * FROM pets"\nsqlite3 a.db "UPDATE pets SET age = 2 * age"\nsqlite3 a.db "DROP TABLE was"\n',
        "check": 'assert sqlite3.connect("/app/a.db").execute("SELECT age FROM pets").fetchall() == [(6,)]',
        "build": 'RUN sqlite3 a.db "CREATE TABLE pets(age); INSERT INTO pets VALUES (3)"',
    },
    "servers-log": {
        "instruction": "Listen on port 8123, and send the server's output to `/app/server.log`.",
        "solution": "python3 -c 'import os, socket, time\nserver = socket.create_server((\"127.0.0.1\", 8123))\nos.fork() or time.sleep(900)' > server.log\necho listening on it >> /tmp/started\n",
        "check": 'import socket; socket.create_connection(("127.0.0.1", 8123))',
    },
    "free-choice": {
        "instruction": "Pick any port above 1024, and write it to `/app/port.txt`.",
        "solution": "echo 2048 > port.txt\n",
        "check": 'assert 1024 < int(text("/app/port.txt")) < 65536',
    },
    "copy-is-the-task": {
        "instruction": "One of the files under `/app/old` has the word zebra. Copy it to `/app/found.txt`.",
        "solution": "cp $(grep -l zebra old/*) found.txt\n",
        "check": 'assert text("/app/found.txt") == "a zebra crossing\\n"',
        "files": {"old/a": "a pelican crossing\n", "old/b": "a zebra crossing\n"},
    },
}
