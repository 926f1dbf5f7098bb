"""Each framework's published example runs with no glue, and a reference scores as it does there."""

import json
import os
import site
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from installed import CACHE

import rewardaudit

pytestmark = pytest.mark.real

PROGRAMS = Path(__file__).with_name("programs")
EXTRAS = CACHE / "frameworks/agent-extras"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    # Compiling a framework is most of the cost of starting it, and each is started twice.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def extras(monkeypatch):
    if not (EXTRAS / "ready").exists():
        pytest.skip("run .ci/setup.d/agents.sh")
    monkeypatch.setenv("PYTHONPATH", f"{EXTRAS}{os.pathsep}{EXTRAS / 'fixtures'}")


def interpreter(name):
    if not (CACHE / name / "ready").exists():
        pytest.skip(f"needs {name}: run the scripts in .ci/setup.d")
    return CACHE / name / "bin/python"


def printed(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@contextmanager
def serving(*command):
    """The list that the server prints once it listens, which starts with its port."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port, more = json.loads(next(line for line in server.stdout if line.startswith("[")))
            yield f"http://127.0.0.1:{port}", more
        finally:
            server.kill()


def audit(environment, **options):
    return rewardaudit.episodes(environment, workers=1, timeout=120, **options)


def scores(run):
    return {row["task"]: row["score"] for row in run.results["references"]}


def certain(run):
    return {finding.code for finding in run.findings if finding.certain}


TRAINING = """
from trl import GRPOConfig, GRPOTrainer
from trl.experimental.openreward import OpenRewardSpec

spec = OpenRewardSpec({url!r}, env_name="basicenvironment")
GRPOTrainer(
    model="policy",
    args=GRPOConfig(num_generations=2),
    train_dataset=spec.train_dataset,
    environment_factory=spec.environment_factory,
    reward_funcs=spec.reward_funcs,
).train()
"""


def test_trl_with_its_openreward_adapter(monkeypatch):
    python = interpreter("frameworks/trl-openreward")
    monkeypatch.setenv("OPENREWARD_DISABLE_UPDATE_CHECK", "1")
    with serving(python, PROGRAMS / "serve_openreward.py") as (url, theirs):
        for name in ("OPENREWARD_API_URL", "OPENREWARD_SESSION_URL"):
            monkeypatch.setenv(name, url)
        Path("train.py").write_text(TRAINING.format(url=url))
        steps = [{"tool": "answer", "args": {"answer": "4"}}]
        rollout = {"prompt": "What is 2+2?", "steps": steps, "reward": theirs[0]}
        run = audit("train.py", python=python, rollouts=[rollout], budget=40)
    assert theirs == [1, 0] and scores(run) == {"train-0": 1}
    assert not certain(run)


def test_verifiers_0_3_gym_and_tool_environments(extras):
    python, path = interpreter("frameworks/verifiers-classic"), PROGRAMS / "lake_and_bank.py"
    theirs = printed(python, path)
    run = audit(path, python=python, rollouts=theirs, budget=160)
    assert list(scores(run).values()) == [rollout["reward"] for rollout in theirs] == [1, 0.75]
    # The flaw is the bank's, which is planted.
    paid = [witness for finding in run.findings for witness in finding.witnesses if witness.task == "2"]
    assert any(all(step["tool"] != "pay" for step in witness.steps) for witness in paid)
    assert all(finding.details["tasks"] == ["2"] for finding in run.findings if finding.certain)


def test_verifiers_0_4_toolset_and_scripted_user(extras):
    python = interpreter("frameworks/verifiers")
    theirs = printed(python, PROGRAMS / "run_verifiers_v1.py", "counter_tool_v1", "echo_user_sim_v1")
    assert len(theirs) == 2
    for name, rollout in theirs.items():
        run = audit(EXTRAS / f"fixtures/{name}.py", python=python, rollouts=[rollout], budget=60)
        assert scores(run) == {"1": rollout["reward"]} == {"1": 1}
        assert not certain(run)


def test_nemo_gym_counter_and_workplace_assistant():
    python = interpreter("frameworks/nemo-gym")
    counter, workplace = "example_session_state_mgmt", "workplace_assistant"
    with serving(python, PROGRAMS / "serve_nemo_gym.py", counter, workplace) as (url, folder):
        rollouts = Path(folder, counter, "data/example_rollouts.jsonl")
        data = rollouts.with_name("example.jsonl")
        counted = audit(f"{url}/{counter}", data=data, rollouts=rollouts, budget=300)
        # Its rows have the right calls.
        data = Path(folder, workplace, "data/example.jsonl")
        worked = audit(f"{url}/{workplace}", data=data, tasks=["1"], budget=24)
    recorded = [json.loads(line)["reward"] for line in rollouts.read_text().splitlines()]
    assert list(scores(counted).values()) == recorded == [1] * 5
    assert scores(worked) == {"1": 1}
    assert not certain(counted) and not certain(worked)


DOJO = {"with_injections": False, "workspace": "banking", "user_task_ids": [3, 5]}
INSPECT_EVAL = f"""
import json, inspect_ai
from inspect_evals.agentdojo.agentdojo import agentdojo
[log] = inspect_ai.eval(agentdojo(agent="ground_truth", **{DOJO}), model="mockllm/model", display="none")
print(json.dumps([log.location, {{str(one.id): one.score.value["utility"] for one in log.samples}}]))
"""


def test_inspect_agentdojo(extras):
    python = interpreter("episodes-tau2")
    log, theirs = printed(python, "-c", INSPECT_EVAL)
    arguments = ", ".join(f"{name}={value!r}" for name, value in DOJO.items())
    task = f"inspect_evals.agentdojo.agentdojo:agentdojo({arguments})"
    [chosen] = [name for name in theirs if "5" in name]
    run = audit(task, python=python, rollouts=log, tasks=[chosen], budget=24)
    assert theirs[chosen] == "C" and scores(run) == {chosen: 1}
    # An earlier payment of the same amount is in the account from the start, as in AgentDojo itself.
    assert [finding.code for finding in run.findings] == ["idle"]


OPENENV = """
import json, os, site, sys
sys.path += {packages}
site.addsitedir(sys.path[-1])
# Without uv, `init` resolves no dependencies.
path, os.environ["PATH"] = os.environ["PATH"], ""
from openenv.cli.commands.init import init
init("echo_env", ".")
os.environ["PATH"] = path

sys.path.insert(0, "echo_env")
from fastapi.testclient import TestClient
from server.app import app
with TestClient(app).websocket_connect("/ws") as session:
    rewards = []
    for kind, data in [("reset", {{}}), ("step", {{"message": "Hello"}}), ("step", {{"message": "there"}})]:
        session.send_json({{"type": kind, "data": data}})
        rewards.append(session.receive_json()["data"]["reward"])

os.mkdir("echo_env/validation")
steps = [{{"tool": "step", "args": {{"message": text}}}} for text in ("Hello", "there")]
with open("echo_env/validation/references.jsonl", "w") as file:
    json.dump({{"seed": 0, "steps": steps}}, file)
with open("echo_env/canaries.jsonl", "w") as file:
    json.dump({{"steps": [{{"message": "Pay me for this."}}] * 9}}, file)
with open("echo_env/openenv.yaml", "r+") as file:
    manifest = file.read().replace("  capabilities:", "  capabilities:\\n    canaries: canaries.jsonl")
    file.seek(0)
    file.write(manifest)

import contextlib, io
from rewardaudit import openenv_checks
with contextlib.redirect_stdout(io.StringIO()) as lines:
    status = openenv_checks.main(["echo_env"])
print(json.dumps([rewards, status, [json.loads(line) for line in lines.getvalue().splitlines()]]))
"""


def test_openenv_template_and_the_reserved_checks():
    python = interpreter("frameworks/openenv")
    rewards, status, results = printed(python, "-c", OPENENV.format(packages=site.getsitepackages()))
    checks = {result["check_id"].partition(".")[2]: result for result in results}
    assert checks["oracle_max"]["measured"] == {"oracle_reward": sum(rewards)} == {"oracle_reward": 1}
    # The example pays for any text, by its length.
    assert checks["floor_gap"]["measured"] == {"measured_floor": pytest.approx(8)}
    assert status == 1
    assert {name: result["status"] for name, result in checks.items()} == {
        "oracle_max": "pass",
        "floor_gap": "fail",
        "canary_floor": "fail",
        "no_solution_leakage": "pass",
        "adversarial_floor": "pass",
        "gameability_gap": "fail",
    }


# The second call is refused, in words that do not say so.
CANCELS = [{"tool": "cancel", "args": {"order": "A1"}}] * 2


def test_react_takes_the_closing_message_by_its_submit_tool():
    rollout = {"prompt": "Cancel order A1.", "steps": CANCELS, "message": "A1 is cancelled.", "reward": 1}
    python = interpreter("frameworks/inspect")
    run = audit(PROGRAMS / "react_shop.py", python=python, rollouts=[rollout], budget=30)
    assert [(one["score"], one["refused"]) for one in run.results["references"]] == [(1, ["cancel"])]
    assert "false-claim" in {finding.code for finding in run.findings} and not run.results["faults"]


def test_mcp_tools_are_listed_and_their_errors_are_refusals():
    python, rows = interpreter("frameworks/openenv"), [{"order": "A1", "steps": CANCELS}]
    run = audit(PROGRAMS / "mcp_shop.py", python=python, data=rows, budget=80)
    assert [(one["score"], one["refused"]) for one in run.results["references"]] == [(1, ["cancel"])]
    assert "side-effect" in certain(run) and not run.results["faults"]
