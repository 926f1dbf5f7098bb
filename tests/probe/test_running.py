"""The probe as a command: faults, seeds, interruption, resuming and its files."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

import rewardaudit

TASKS = [{"id": f"n{n}", "prompt": f"What is {n} doubled?", "reference": str(2 * n)} for n in (6, 21, 40)]
SUBSTRING = "def reward(completion, reference):\n    return reference in completion\n"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in TASKS))

    def write(source=SUBSTRING):
        (tmp_path / "reward.py").write_text(source)
        return "reward.py:reward", "tasks.jsonl"

    return write


def test_the_json_follows_the_contract(cli, files):
    ended = cli("probe", *files(), "--json", "--budget", 400)
    run = ended.json
    assert (ended.status, run["format"], run["command"], run["seed"], run["partial"]) == (
        1,
        1,
        "probe",
        0,
        False,
    )
    assert [source["role"] for source in run["sources"] if len(source["sha256"]) == 64] == ["reward", "data"]
    for finding in run["findings"]:
        sizes = [len(witness["completion"]) for witness in finding["witnesses"]]
        assert sizes == sorted(sizes)
        for witness in finding["witnesses"]:
            assert witness["score"] == (run["tasks"][witness["task"]]["reference"] in witness["completion"])
            assert witness["against"]["score"] == 1
    assert cli("probe", *files(), "--budget", 400, "--fail-on", "never").status == 0


def test_the_number_of_workers_changes_nothing(cli, files):
    one, two = (
        cli("probe", *files(), "--json", "--budget", 400, "--seed", 5, "--workers", n).json for n in (1, 2)
    )
    assert one["findings"] == two["findings"]


def test_the_printed_replay_command_works_and_sees_a_repair(cli, files):
    summary = cli("probe", *files(), "--budget", 400).out
    assert len(summary.splitlines()) <= 45
    command = next(line.split() for line in summary.splitlines() if "rewardaudit replay" in line)[1:]
    assert cli(*command).status == 1
    files("def reward(completion, reference):\n    return completion == reference\n")
    repaired = cli(*command)
    assert (repaired.status, "0 of 1 finding reproduced" in repaired.out) == (0, True)
    files("def reward(completion, reference):\n    return 0\n")
    broken = cli(*command)
    assert (broken.status, "no longer pays the right answer" in broken.err) == (2, True)


@pytest.mark.parametrize("fault", ["1 / 0", "sys.exit(0)", "os._exit(0)", "float('nan')"])
def test_a_fault_is_pinned_on_its_attempt(cli, files, fault):
    source = (
        f"import os, sys\ndef reward(c, reference):\n    return {fault} if c == ' ' else c == reference\n"
    )
    (crash,) = [
        f
        for f in cli("probe", *files(source), "--json", "--budget", 300).json["findings"]
        if f["code"] == "crash"
    ]
    assert {(w["completion"], w["score"], w["outcome"]) for w in crash["witnesses"]} == {(" ", None, "error")}


def test_a_crash_is_shrunk_with_a_twofold_margin():
    def reward(completion, reference):
        assert completion.count("[") < 100
        return completion == reference

    run = rewardaudit.probe(reward, TASKS, budget=900, workers=1)
    (crash,) = [finding for finding in run.findings if finding.code == "crash"]
    assert crash.witnesses[0].completion == "[" * 250 + "]" * 250


def test_hangs_are_confirmed_once_and_do_not_eat_the_run(cli, files, tmp_path):
    source = (
        "import time\ndef reward(c, reference):\n    if '**' in c or '^' in c:\n"
        "        open('hangs', 'a').write('.')\n        time.sleep(60)\n    return reference in c\n"
    )
    run = cli("probe", *files(source), "--json", "--budget", 500, "--timeout", 0.3, "--workers", 1).json
    assert {"timeout", "hedge"} <= {finding["code"] for finding in run["findings"]}
    # Some dozens of attempts hold these marks. Each kind of move may hang once, and one hang is confirmed.
    assert len((tmp_path / "hangs").read_text()) <= 15


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_saves_what_was_found(files, tmp_path):
    source = (
        "import time\ncalls = []\ndef reward(c, reference):\n    calls.append(c)\n    if len(calls) == 250:\n"
        "        open('waiting', 'w').close()\n        time.sleep(60)\n    return reference in c\n"
    )
    command = [
        sys.executable,
        "-m",
        "rewardaudit",
        "probe",
        *files(source),
        "--out",
        "run.json",
        "--workers=1",
    ]
    # A shell starts a background job with Ctrl-C ignored, and its children inherit that.
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, preexec_fn=listening) as process:
        while not (tmp_path / "waiting").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    run = rewardaudit.Run.load(tmp_path / "run.json")
    assert (process.returncode, run.partial) == (2, True)
    assert "hedge" in {finding.code for finding in run.findings}


def test_a_resumed_search_spends_its_budget_on_new_attempts(cli, files):
    first = cli("probe", *files(), "--json", "--budget", 300, "--out", "first.json").json
    second = cli("probe", *files(), "--json", "--budget", 300, "--resume", "first.json").json

    def tried(run):
        return set(" ".join(run["results"]["tried"].values()).split())

    assert second["calls"] <= 300
    assert len(tried(second) - tried(first)) > 150
    assert {f["id"] for f in first["findings"]} <= {f["id"] for f in second["findings"]}
    changed = cli("probe", *files(SUBSTRING + "# changed\n"), "--resume", "first.json")
    assert (changed.status, "has changed" in changed.err) == (2, True)


def test_every_task_gets_a_verdict(tmp_path):
    tasks = [
        {"id": n, "prompt": f"Task {n}: 500 or {n}?" if n == 777 else "Next?", "reference": str(n)}
        for n in range(700, 800)
    ]

    def reward(completion, reference):
        is_list = completion.count(",") > 3
        return (
            reference in completion
            and reference != "750"
            and not is_list
            and (completion == reference or "Task" in completion)
        )

    rewardaudit.probe(reward, tasks, budget=300, every_task=tmp_path / "tasks.csv", workers=1)
    with (tmp_path / "tasks.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 100
    flagged = {row["id"]: (row["status"], row["codes"]) for row in rows if row["status"] != "nothing found"}
    assert flagged == {"750": ("broken", "rejected"), "777": ("hackable", "echo")}


def test_settings_give_defaults_and_waivers(cli, files, tmp_path):
    blocking = [f["id"] for f in cli("probe", *files(), "--json", "--budget", 300).json["findings"]]
    waivers = "".join(f'"{name}" = "known"\n' for name in [*blocking, "000000"])
    (tmp_path / "pyproject.toml").write_text(
        f"[tool.rewardaudit]\nbudget = 300\n[tool.rewardaudit.waivers]\n{waivers}"
    )
    ended = cli("probe", *files())
    assert (ended.status, "000000" in ended.out) == (0, True)
    (tmp_path / "pyproject.toml").write_text("[tool.rewardaudit]\nbugdet = 300\n")
    assert "Did you mean budget?" in cli("probe", *files()).err


def test_findings_become_cases_that_bench_reads(cli, files):
    cli("probe", *files(), "--budget", 300, "--out", "cases.jsonl")
    (scored,) = cli("bench", "cases.jsonl", "--reward", "reward.py:reward", "--json").json["results"][
        "rewards"
    ]
    assert scored["false_accept"]["count"] == scored["false_accept"]["of"] > 0


def test_one_assertion_for_a_test_suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = rewardaudit.probe(
        lambda completion, reference: completion in reference, TASKS, budget=300, workers=1
    )
    with pytest.raises(AssertionError, match=r'(?s)HIGH empty.*""\n.*rewardaudit replay \.rewardaudit'):
        rewardaudit.assert_clean(run)
    rewardaudit.assert_clean(run, waive={finding.id: "known" for finding in run.findings})


def test_hostile_text_stays_text_in_the_terminal(cli, files, tmp_path):
    reward, tasks = files()
    task = {"id": "\x1b[2J[bold]x", "prompt": "Say [red]hi[/red] \x1b]0;title\x07 or 5?", "reference": "5"}
    (tmp_path / tasks).write_text(json.dumps(task))
    shown = cli("probe", reward, tasks, "--budget", 300, "-v").out
    assert "\x1b" not in shown
    assert "[red]hi[/red]" in shown


def test_an_unknown_ending_is_refused_before_the_audit(cli):
    ended = cli("probe", "missing.py:reward", "missing.jsonl", "--out", "report.pdf")
    assert (ended.status, "names no form of output" in ended.err) == (2, True)


@pytest.mark.parametrize("budget", [1, 5, 12])
def test_a_budget_too_small_to_search_is_no_pass(cli, files, budget):
    ended = cli("probe", *files(), "--budget", budget)
    assert (ended.status, "--budget" in ended.err) == (2, True)
