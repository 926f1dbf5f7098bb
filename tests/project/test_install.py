"""The package as users get it: from a wheel or a git URL, outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from rewardaudit.cli.demos import demo_names

ROOT = Path(__file__).resolve().parents[2]
UV = Path(sys.executable).with_name("uv")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.real
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_every_demo_runs_once_installed(source, tmp_path):
    if source == "wheel":
        run(UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"rewardaudit @ git+{ROOT.as_uri()}"
    run(UV, "venv", "--quiet", "--python", sys.executable, tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(UV, "pip", "install", "--python", python, "--constraint", ROOT / "constraints.txt", package)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    for name in demo_names():
        assert "$ rewardaudit" in run(
            python.with_name("rewardaudit"), "demo", name, cwd=tmp_path, env=environment
        )


def test_help_imports_nothing_heavy():
    code = "import sys, rewardaudit.cli.parser; print(*{name.partition('.')[0] for name in sys.modules})"
    assert set(run(sys.executable, "-c", code).split()).isdisjoint({"pydantic", "numpy", "sympy", "httpx"})


def test_a_demo_is_never_copied_over_other_work(cli, tmp_path):
    (tmp_path / "reward.py").write_text("mine")
    ended = cli("demo", "--copy", ".")
    assert (ended.status, (tmp_path / "reward.py").read_text()) == (2, "mine")
    assert not (tmp_path / "tasks.jsonl").exists()


def test_a_demo_prints_its_main_run_as_json(cli):
    ended = cli("demo", "--json")
    assert (ended.status, ended.json["command"]) == (0, "probe")
