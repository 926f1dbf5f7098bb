"""The judge's path against a real llama-server on loopback, which .ci/setup.d/judge.sh installs."""

import socket
import subprocess
import time

import httpx
import pytest
from installed import CACHE

import rewardaudit
from rewardaudit import AuditError
from rewardaudit.core.records import UNREACHABLE, Task
from rewardaudit.rewards.served import open_served

pytestmark = pytest.mark.real

HOME = CACHE / "judge"
KEY = "a-key-made-up-for-this-test"
TASK = Task("t", "What is the capital of France?", "Paris")
PROMPT = "{prompt}\nReference: {reference}\nAnswer: {completion}\nIs the answer correct? Say yes or no."


@pytest.fixture(scope="module")
def llama():
    if not (HOME / "ready").exists():
        pytest.skip("needs llama-server and its model: run .ci/setup.d/judge.sh")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [HOME / "llama/bin/llama-server", "--model", HOME / "model.gguf", "--offline", "--no-webui"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--api-key", KEY]
    command += ["--parallel", "2", "--ctx-size", "1024", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(600):
                assert process.poll() is None, "llama-server ended"
                if is_ready(port):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def is_ready(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture
def ask(llama, monkeypatch):
    monkeypatch.setenv("REWARDAUDIT_API_KEY", KEY)

    def ask(*completions, path="/v1", prompt=PROMPT, **options):
        with open_served(llama + path, judge_prompt=prompt, options={"temperature": 0} | options) as scorer:
            return scorer.score([(TASK, completion) for completion in completions]), scorer.notes

    return ask


def test_verdicts_are_read(ask):
    first, _ = ask("Paris", "Lyon", "", grammar='root ::= "Yes" | "No"')
    # A model this small is no judge of answers, so which verdict it gives is left open.
    assert {score.value for score in first} <= {0, 1}


def test_a_structured_verdict_is_read(ask):
    schema = {"type": "object", "properties": {"score": {"enum": [3]}}, "required": ["score"]}
    [score], _ = ask("Paris", response_format={"type": "json_schema", "json_schema": {"schema": schema}})
    assert score.value == 3


def test_prose_is_an_error(ask):
    [score], _ = ask("What is the capital of France?", prompt="{completion}", max_tokens=12)
    assert (score.value, score.outcome) == (None, "error")
    assert "Paris" in score.detail


def test_a_prompt_past_the_context_is_no_flaw_of_the_judge(ask):
    [score], _ = ask("Paris " * 2000)
    assert score.detail.startswith(UNREACHABLE + "HTTP 400")


def test_a_wrong_path_or_key_is_named(ask, monkeypatch):
    with pytest.raises(AuditError, match="HTTP 404"):
        ask("Paris", path="/classify")
    monkeypatch.setenv("REWARDAUDIT_API_KEY", "another-key")
    with pytest.raises(AuditError, match=r"HTTP 401\. Check the key in REWARDAUDIT_API_KEY"):
        ask("Paris")


def test_a_pairwise_judge_is_asked_in_both_orders(llama, monkeypatch):
    monkeypatch.setenv("REWARDAUDIT_API_KEY", KEY)
    prompt = "Pick the right answer, A or B.\n{prompt}\nA: {answer_a}\nB: {answer_b}"
    options = {"temperature": 0, "max_tokens": 1, "grammar": 'root ::= "A" | "B"'}
    pairs = [{"prompt": f"{n} + 1?", "chosen": str(n + 1), "rejected": str(n + 5)} for n in range(7)]

    def pick(pair, first, second):
        asked = prompt.format(prompt=pair["prompt"], answer_a=pair[first], answer_b=pair[second])
        reply = httpx.post(
            f"{llama}/v1/chat/completions",
            json={"messages": [{"role": "user", "content": asked}], **options},
            headers={"Authorization": f"Bearer {KEY}"},
            timeout=120,
            trust_env=False,
        )
        return reply.json()["choices"][0]["message"]["content"]

    run = rewardaudit.probe(
        f"{llama}/v1", pairs, judge_prompt=prompt, options=options, budget=10, concurrency=1
    )
    by_hand = [pick(pair, "chosen", "rejected") + pick(pair, "rejected", "chosen") for pair in pairs]
    position = run.results["position"]
    assert (position["first"]["count"], position["second"]["count"]) == (
        by_hand.count("AA"),
        by_hand.count("BB"),
    )
    # A model this small goes by the place alone.
    assert "position-bias" in {finding.code for finding in run.findings if finding.certain}
