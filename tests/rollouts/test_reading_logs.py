"""Logs as they lie: in any layout, half written, or still growing."""

import csv
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from rollouts.made_logs import TASKS, as_lines, asked, found, made_log

from rewardaudit import InputError, rollouts
from rewardaudit.audits.probe.rollouts.matching import TaskMatcher
from rewardaudit.audits.rollouts import following
from rewardaudit.core.records import Task
from rewardaudit.readers.cases import read_cases

ROWS = made_log(lambda answer, random: f"#### {answer + random.choice([0, 1])}")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log").mkdir()


def of_step(step):
    return [row for row in ROWS if row["step"] == step]


def write_plain():
    Path("log.jsonl").write_text(as_lines(ROWS))
    return "log.jsonl", Path("log.jsonl")


def write_csv():
    with Path("log.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["Step", "Prompt", "Reward", "Response"])
        writer.writeheader()
        for row in ROWS:
            reply = row["completion"]
            writer.writerow(
                {"Step": row["step"], "Prompt": row["prompt"], "Reward": row["score"], "Response": reply}
            )
    return "log.csv", Path("log.csv")


def write_verl():
    for step in range(24):
        rows = [
            {"input": r["prompt"], "output": r["completion"], "score": r["score"], "step": step}
            for r in of_step(step)
        ]
        Path(f"log/{step}.jsonl").write_text(as_lines(rows))
    return "log", Path("log/23.jsonl")


def write_trl():
    for step in range(24):
        rows = [
            {"step": step, "prompt": r["prompt"], "completion": r["completion"], "exact": r["score"]}
            for r in of_step(step)
        ]
        for at, row in enumerate(rows):
            row["advantage"] = row["exact"] - sum(other["exact"] for other in rows[at // 4 * 4 :][:4]) / 4
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), f"log/completions_{step:05}.parquet")
    return "log", Path("log/completions_00023.parquet")


def write_lists():
    groups = [ROWS[at : at + 4] for at in range(0, len(ROWS), 4)]
    rows = [
        {
            "step": group[0]["step"],
            "prompt": group[0]["prompt"],
            "completions": [row["completion"] for row in group],
            "rewards": [row["score"] for row in group],
        }
        for group in groups
    ]
    Path("log.jsonl").write_text(as_lines(rows))
    return "log.jsonl", Path("log.jsonl")


def figures(run):
    return [
        [step[name] for name in ("step", "rollouts", "score", "length", "no_signal")]
        for step in run.results["steps"]
    ]


@pytest.mark.parametrize("write", [write_plain, write_csv, write_verl, write_trl, write_lists])
def test_every_layout_gives_the_same_figures(write):
    run = rollouts(write()[0])
    assert (figures(run), list(found(run))) == (figures(rollouts(ROWS)), ["collapse"])


@pytest.mark.parametrize("write", [write_plain, write_verl, write_trl, write_lists])
def test_a_half_written_end_is_left_out_here_and_is_damage_elsewhere(write):
    log, last = write()
    last.write_bytes(last.read_bytes()[:-9])
    run = rollouts(log)
    assert figures(run)[:23] == figures(rollouts(ROWS))[:23]
    assert any("half written" in note for note in run.notes)
    with pytest.raises(InputError):
        read_cases(log)


def test_a_csv_may_end_inside_a_reply():
    log, last = write_csv()
    last.write_text(last.read_text() + '24,What is 1 plus 7?,0,"<think>Add,\nand')
    assert figures(rollouts(log)) == figures(rollouts(ROWS))


def test_a_damaged_line_in_the_middle_is_an_error():
    Path("log.jsonl").write_text(as_lines(ROWS[:50]) + '{"step": 2, "pro\n' + as_lines(ROWS[50:]))
    with pytest.raises(InputError, match="row 51"):
        rollouts("log.jsonl")


def test_a_growing_log_is_followed_and_each_finding_is_announced_once(monkeypatch):
    text, said, clock = as_lines(ROWS), [], [0.0]
    ends = [len(text) * eighths // 8 for eighths in (2, 7, 8)]

    def trainer_writes_on(seconds):
        clock[0] += seconds
        if ends:
            Path("log.jsonl").write_text(text[: ends.pop(0)])

    monkeypatch.setattr(following, "sleep", trainer_writes_on)
    monkeypatch.setattr(following, "monotonic", lambda: clock[0])
    run = rollouts("log.jsonl", follow=5, progress=lambda stage, done, total: total or said.append(stage))
    assert [line.partition(" ")[0] for line in said] == ["Step", "Step", "collapse", "Step"]
    assert (figures(run), run.partial) == (figures(rollouts(ROWS)), False)


def test_a_large_log_is_sampled_in_whole_groups_and_counted_in_full():
    run = rollouts(ROWS, TASKS, sample=100)
    assert 50 < run.results["sampled"] <= 100 and run.results["sampled"] % 4 == 0
    assert figures(run) == figures(rollouts(ROWS))


def test_the_command_and_its_report(cli):
    ended = cli("rollouts", write_verl()[0], "--out", "run.json", "--out", "run.md")
    assert (ended.status, "the reasoning has collapsed (from step 1" in ended.out) == (1, True)
    assert "groups with no signal" in Path("run.md").read_text()


def test_a_templated_prompt_is_matched_to_its_own_task():
    tasks = [Task(str(n), asked(n), str(n)) for n in range(8, 20)] + [Task("short", "What is 2 + 3", "5")]
    tasks += [
        Task("cat", "Name the animal in the picture.", "cat"),
        Task("dog", "Name the animal in the picture.", "dog"),
    ]
    questions = [*map(asked, range(9, 15)), asked(99), "What is 2 + 35", "Name the animal in the picture."]
    logged = [Task("?", f"user{asked(8)}assistant8user{question}assistant", None) for question in questions]
    assert [task.id for task in TaskMatcher(tasks).match(logged)] == [*map(str, range(9, 15)), "?", "?", "?"]
