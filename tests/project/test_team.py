"""The GitHub Action and the pre-commit hook, run on a repository whose reward gets worse."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from installed import CACHE

ROOT = Path(__file__).resolve().parents[2]
STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
STRICT = "def reward(completion, reference):\n    return float(completion.strip() == reference)\n"
LOOSE = "def reward(completion, reference):\n    return float(reference in completion)\n"
pytestmark = pytest.mark.real


def git(*words):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words], check=True)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    Path("my reward.py").write_text(STRICT)
    rows = [{"prompt": f"What is {n} + 7?", "reference": str(n + 7)} for n in range(10, 16)]
    Path("tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Add a reward")


def tool(name):
    found = shutil.which(name, path=f"{CACHE}/tools/bin") or shutil.which(name)
    return found or pytest.skip("run .ci/setup.d/tools.sh")


def test_the_workflow_and_the_actions_scripts_pass_their_linters():
    subprocess.run([tool("actionlint"), "-shellcheck", tool("shellcheck")], cwd=ROOT, check=True)
    for step in STEPS:
        subprocess.run(
            [tool("shellcheck"), "-s", "bash", "-"], input=step.get("run", ""), text=True, check=True
        )


@pytest.mark.parametrize(("source", "status"), [(STRICT + "# The same.\n", 0), (LOOSE, 1)])
def test_the_action_posts_a_summary_and_sarif(source, status, repository, tmp_path):
    Path("my reward.py").write_text(source)
    (tmp_path / "rewardaudit").symlink_to(sys.prefix)
    given = {
        "REWARD": "my reward.py:reward",
        "TASKS": "tasks.jsonl",
        "BASE": "HEAD",
        "PYTHON": sys.executable,
    }
    given |= {"ARGUMENTS": "--budget\n400\n", "RUNNER_TEMP": str(tmp_path)}
    given |= {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary"), "GITHUB_OUTPUT": str(tmp_path / "outputs")}
    (step,) = [step for step in STEPS if step.get("id") == "diff"]
    subprocess.run(["bash", "-eo", "pipefail", "-c", step["run"]], env=os.environ | given, check=True)

    outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
    assert outputs["status"] == str(status)
    assert "rewardaudit" in (tmp_path / "summary").read_text()
    (run,) = json.loads(Path(outputs["reports"], "diff.sarif").read_text())["runs"]
    places = [one["locations"][0]["physicalLocation"] for one in run["results"] if one["level"] == "error"]
    assert {(one["artifactLocation"]["uri"], one["region"]["startLine"]) for one in places} == (
        {("my%20reward.py", 2)} if status else set()
    )


def test_the_hook_refuses_a_commit_that_makes_the_reward_worse(repository, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "hooks"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    manifest = ROOT / ".pre-commit-hooks.yaml"
    subprocess.run(["pre-commit", "validate-manifest", manifest], check=True)
    # As published, except that it uses this installation and does not make its own.
    (hook,) = yaml.safe_load(manifest.read_text())
    hook |= {"language": "system", "args": ["my reward.py:reward", "tasks.jsonl"]}
    Path(".pre-commit-config.yaml").write_text(json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]}))
    subprocess.run(["pre-commit", "install"], check=True)

    Path("my reward.py").write_text(STRICT + "# The same.\n")
    git("add", ".")
    git("commit", "-qm", "Comment")
    Path("my reward.py").write_text(LOOSE)
    with pytest.raises(subprocess.CalledProcessError):
        git("commit", "-qam", "Loosen")
