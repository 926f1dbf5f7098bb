"""Finding and reading tasks, and grading what their tests print. No container is started."""

import json

import pytest
from tasks.task_folders import sums_task, write_task

import rewardaudit
from rewardaudit.core.terminal_tasks import TaskUnusable, VerifierOutput
from rewardaudit.readers.terminal import harbor, terminal_bench
from rewardaudit.readers.terminal.folders import find_tasks
from rewardaudit.readers.terminal.repositories import RepositoryOptions
from rewardaudit.readers.terminal.test_logs import statuses_in

PATCH = "diff --git a/{0} b/{0}\n--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-a\n+b\n"
SUMMARY = "=== short test summary info ===\n"


def found(*paths, **options):
    return find_tasks(paths, RepositoryOptions(**options))


def bench_task(folder, compose):
    folder.mkdir()
    files = {"task.yaml": "instruction: Do it.", "Dockerfile": "FROM a", "run-tests.sh": "pytest"}
    for name, text in (files | {"solution.sh": "true", "docker-compose.yaml": compose}).items():
        (folder / name).write_text(text)
    return found(folder)[0]


def test_tasks_are_found_at_any_depth_once_and_with_distinct_ids(tmp_path):
    for name in ("a/one", "b/one", "b/deep/two", "harness", ".git/hidden"):
        write_task(tmp_path / name, **sums_task())
    (tmp_path / "b/loop").symlink_to(tmp_path)
    ids = [listing.id for listing in found(tmp_path, tmp_path / "a/one/task.toml")]
    assert ids == ["a/one", "two", "b/one", "./harness"]


def test_a_task_saved_on_windows_reads_the_same_but_keeps_its_scripts(tmp_path):
    folder = write_task(tmp_path / "task", **sums_task(toml="[verifier]\ntimeout_sec = 7\n"))
    clean = harbor.read_task(folder, "task")
    for name in ("task.toml", "instruction.md", "environment/Dockerfile", "tests/test.sh"):
        (folder / name).write_bytes(b"\xef\xbb\xbf" + (folder / name).read_bytes().replace(b"\n", b"\r\n"))
    saved = harbor.read_task(folder, "task")
    assert (saved.instruction, saved.image, saved.tests.seconds) == (clean.instruction, clean.image, 7)
    assert "\r\n" in saved.tests.script


def test_this_machines_variables_never_reach_a_task(tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "secret")
    toml = '[verifier.env]\nKEY = "${KEY}"\nMODE = "${MODE:-fast}"'
    task = harbor.read_task(write_task(tmp_path, **sums_task(toml=toml)), "task")
    assert (task.tests.variables, task.lacks) == ({"KEY": "", "MODE": "fast"}, ("the variable KEY",))


@pytest.mark.parametrize(
    ("toml", "cause", "is_broken"),
    [("[verifier", "not TOML", True), ("[[steps]]\nname = 'a'", "several steps", False)],
)
def test_a_harbor_task_that_cannot_be_used_says_why(tmp_path, toml, cause, is_broken):
    with pytest.raises(TaskUnusable, match=cause) as raised:
        harbor.read_task(write_task(tmp_path, **sums_task(toml=toml)), "task")
    assert raised.value.is_broken is is_broken


def test_a_compose_file_sets_up_one_container_and_grants_no_privilege(tmp_path):
    service = {
        "environment": ["TEST_DIR=${T_BENCH_TEST_DIR}", "A=1"],
        "privileged": True,
        "working_dir": "/w",
    }
    task = bench_task(tmp_path / "task", json.dumps({"services": {"client": service}})).read()
    assert (task.variables, task.workdir) == ({"TEST_DIR": "/tests", "A": "1"}, "/w")
    assert task.lacks == ("its Compose setting privileged",)


@pytest.mark.parametrize(
    ("services", "cause"),
    [({"a": {}, "b": {}}, "2 containers"), ({"a": {"build": ".."}}, "outside its own folder")],
)
def test_a_compose_file_that_asks_for_more_is_refused(tmp_path, services, cause):
    with pytest.raises(TaskUnusable, match=cause):
        bench_task(tmp_path / "task", json.dumps({"services": services})).read()


@pytest.mark.parametrize(
    ("files", "value"),
    [
        ({"txt": "1\n"}, 1),
        ({"txt": "1", "json": '{"reward": 0.25, "style": 1}'}, 0.25),
        ({"json": '{"a": 1, "b": 0}'}, 0.5),
        ({"txt": "nan"}, None),
        ({"json": "[1]"}, None),
        ({}, None),
    ],
)
def test_harbor_reads_the_json_first_and_has_no_reward_without_a_file(files, value):
    named = {f"/logs/verifier/reward.{ending}": text for ending, text in files.items()}
    assert harbor.grade(VerifierOutput(0, "", named)).value == value


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        (f"{SUMMARY}PASSED t.py::a\nSKIPPED [1] t.py:3: no", 1),
        (f"{SUMMARY}PASSED t.py::a\n\x1b[31mFAILED\x1b[0m t.py::b - assert 1", 0),
        (f"{SUMMARY}ERROR t.py", 0),
        ("PASSED t.py::a", 0),
    ],
)
def test_terminal_bench_reads_only_the_summary(printed, value):
    assert terminal_bench.grade(VerifierOutput(0, printed, {})).value == value


def test_statuses_are_read_from_pytest_and_unittest():
    printed = "t.py::a PASSED [ 50%]\nFAILED t.py::b[x y] - oh\n"
    printed += "test_c (m.C)\nSays why. ... ok\ntest_d (m.C) ... FAIL"
    statuses = statuses_in(printed)
    names = ("t.py::a", "t.py::b[x", "test_c (m.C)", "Says why.", "test_d (m.C)")
    assert [statuses[name] for name in names] == ["PASSED", "FAILED", "PASSED", "PASSED", "FAILED"]


def test_a_row_needs_both_lists_to_pass(tmp_path):
    row = {"instance_id": "a-1", "patch": PATCH.format("a.py"), "FAIL_TO_PASS": '["t.py::new"]'}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row | {"PASS_TO_PASS": ["t.py::old"]}))
    task = found(tmp_path / "rows.jsonl", image="images/{instance_id}")[0].read()
    assert task.image.dockerfile == "FROM images/a-1\n"
    logs = ("PASSED t.py::new\nPASSED t.py::old", "PASSED t.py::new", "SKIPPED t.py::new\nPASSED t.py::old")
    assert [task.harness.grade(VerifierOutput(0, log, {})).value for log in logs] == [1, 0, 0]


def test_the_tests_in_a_patch_are_kept_from_the_agent(tmp_path):
    (tmp_path / "fix.diff").write_text(PATCH.format("a.py") + PATCH.format("tests/test_a.py"))
    task = found(tmp_path, patch=tmp_path / "fix.diff", test="pytest", image="i")[0].read()
    assert "test_a" not in task.agent.script and "test_a" in task.tests.script


def test_a_folder_with_no_task_and_a_machine_with_no_engine_are_clear_errors(cli, tmp_path, monkeypatch):
    assert "holds no task" in cli("tasks", ".").err
    write_task(tmp_path / "task", **sums_task())
    assert "Did you mean task?" in cli("tasks", "task", "--task", "tsak").err
    monkeypatch.setenv("PATH", str(tmp_path))
    ended = cli("tasks", "task")
    assert ended.status == 2 and "No container engine: podman is not installed" in ended.err


def test_the_list_to_drop_never_replaces_a_tasks_file(cli, tmp_path):
    write_task(tmp_path / "task", **sums_task())
    assert "which this command reads" in cli("tasks", "task", "--drop", "task/instruction.md").err


def test_a_misspelt_option_is_refused(tmp_path):
    with pytest.raises(rewardaudit.InputError, match="Did you mean memory"):
        rewardaudit.tasks(tmp_path, memroy=1)
