"""No output replaces an input, a failed write loses nothing else, and no output shows an unearned pass."""

import errno
import os
from pathlib import Path
from xml.etree import ElementTree

import pytest

import rewardaudit
from rewardaudit import InputError, Run
from rewardaudit.core import run as run_module
from rewardaudit.core.commands import COMMANDS
from rewardaudit.core.earned import conclude, require
from rewardaudit.core.run import RunSource

TASKS = '{"prompt": "What is 6 times 12?", "reference": "72"}\n'
BENCH = ("bench", "cases.jsonl", "--reward", "reward.py", "--workers", "1")
# How each command that writes a run is told to read `data.json`.
READING = {
    "probe": ["reward.py", "data.json"],
    "bench": ["data.json", "--reward", "reward.py"],
    "diff": ["reward.py", "reward.py", "--cases", "data.json"],
    "pairs": ["data.json"],
    "pressure": ["data.json"],
    "score": ["contract.toml", "data.json"],
    "contract": ["data.json"],
    "episodes": ["reward.py", "--transcripts", "data.json"],
    "replay": ["data.json"],
    "report": ["data.json"],
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("reward.py").write_text("def reward(completion, reference): return reference == completion\n")
    rows = [("72", "true"), ("7", "false")]
    Path("cases.jsonl").write_text(
        "".join(
            f'{{"reference": "72", "completion": "{text}", "correct": {right}}}\n' for text, right in rows
        )
    )


@pytest.mark.parametrize("command", [name for name, entry in COMMANDS.items() if entry.question] + ["report"])
@pytest.mark.parametrize("name", ["data.json", "soft.json", "hard.json"])
def test_no_command_writes_over_its_input_or_a_link_to_it(cli, command, name):
    Path("data.json").write_text(TASKS)
    Path("soft.json").symlink_to("data.json")
    os.link("data.json", "hard.json")
    ended = cli(command, *READING.get(command, ["data.json"]), "--out", name)
    assert (ended.status, Path(name).read_text()) == (2, TASKS)
    assert "Give --out another name" in ended.err


@pytest.mark.parametrize("name", ["logs/1.jsonl", "link.jsonl", "elsewhere.jsonl"])
def test_a_file_in_a_folder_that_is_read_is_an_input(cli, name):
    Path("logs").mkdir()
    for path in ("logs/1.jsonl", "elsewhere.jsonl"):
        Path(path).write_text(TASKS)
    Path("link.jsonl").symlink_to("logs/1.jsonl")
    Path("logs/2.jsonl").symlink_to("../elsewhere.jsonl")
    ended = cli("bench", "logs", "--out", name)
    assert (ended.status, Path(name).read_text()) == (2, TASKS)
    assert "which this command reads" in ended.err


@pytest.mark.parametrize("command", ["report", "replay", "pressure"])
def test_a_source_of_a_saved_run_is_an_input_from_any_folder(cli, monkeypatch, command):
    cli(*BENCH, "--out", "run.json")
    before = Path("cases.jsonl").read_text()
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    assert "names as its input" in cli(command, "../run.json", "--out", "../cases.jsonl").err
    assert Path("../cases.jsonl").read_text() == before


def test_the_library_keeps_off_a_runs_sources_too():
    Path("notes.md").write_text("data")
    run = Run(command="probe", sources=[RunSource(role="data", name="notes.md")])
    for write in (run.save, lambda path: rewardaudit.write_report(run, path)):
        with pytest.raises(InputError, match="is a source of this run"):
            write("notes.md")


@pytest.fixture
def fill_disk_for(monkeypatch):
    write_text = Path.write_text

    def fill(name):
        def write_or_fail(path, *arguments, **keywords):
            if path.name.endswith(name):
                raise OSError(errno.ENOSPC, "No space left on device")
            return write_text(path, *arguments, **keywords)

        monkeypatch.setattr(Path, "write_text", write_or_fail)

    return fill


def test_a_failed_write_loses_no_other_output_and_leaves_no_earlier_pass(cli, fill_disk_for):
    outputs = ("--out", "junit.xml", "--out", "report.md", "--out", "run.json")
    assert cli(*BENCH, *outputs).status == 0
    fill_disk_for("junit.xml")
    ended = cli(*BENCH, *outputs)
    assert ended.status == 2
    assert "junit.xml: cannot be written (No space left on device)" in ended.err
    assert not Path("junit.xml").exists()
    assert Run.load("run.json").exit_status() == 0
    assert "gave no result" not in Path("report.md").read_text()


def test_a_run_that_cannot_be_written_is_kept_elsewhere(cli, fill_disk_for):
    fill_disk_for("run.json")
    ended = cli(*BENCH, "--out", "run.json")
    (kept,) = Path(".rewardaudit").glob("*.json")
    assert (ended.status, Run.load(kept).command) == (2, "bench")
    assert str(kept) in ended.out


@pytest.mark.parametrize("slip", [["--reward", "gone.py"], ["--no-such-flag"]])
def test_a_command_that_fails_leaves_no_earlier_pass(cli, slip):
    outputs = ("--out", "junit.xml", "--out", "run.json")
    cli(*BENCH, *outputs)
    assert cli(*BENCH, *outputs, *slip).status == 2
    assert ElementTree.parse("junit.xml").getroot().get("errors") == "1"
    earlier = Run.load("run.json")
    assert (earlier.exit_status(), bool(earlier.results)) == (2, True)


def unearned_run():
    run = Run(command="probe", verdict="No exploit was found.")
    require(run, 2, 40, what="attempts were scored", remedy="Mend the judge.")
    return conclude(run)


@pytest.mark.parametrize("ending", ["html", "md", "xml", "json"])
def test_every_output_says_why_a_run_is_no_pass(cli, ending):
    unearned_run().save("run.json")
    ended = cli("report", "run.json", "--out", f"report.{ending}")
    for text in (Path(f"report.{ending}").read_text(), ended.err):
        assert "Inconclusive" in text and "Only 2 of 40 attempts were scored" in text
        assert "No exploit was found" not in text and "Passes" not in text


@pytest.mark.parametrize("fail_on", ["medium", "never"])
def test_an_unearned_run_fails_a_test_suite(fail_on):
    with pytest.raises(AssertionError, match="Only 2 of 40"):
        rewardaudit.assert_clean(unearned_run(), fail_on=fail_on)
    with pytest.raises(AssertionError, match="Interrupted"):
        rewardaudit.assert_clean(Run(command="probe", partial=True), fail_on=fail_on)


def test_a_run_past_the_size_limit_is_refused_unread():
    with Path("huge.json").open("wb") as file:
        file.truncate(run_module.LARGEST_RUN_BYTES + 1)
    with pytest.raises(InputError, match=r"huge\.json: is larger than the 256 MB"):
        Run.load("huge.json")
