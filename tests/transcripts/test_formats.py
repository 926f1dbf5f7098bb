"""One episode, as each framework writes it, reads the same."""

import json

import pytest

import rewardaudit
from rewardaudit import InputError
from rewardaudit.readers.cases import read_cases
from rewardaudit.readers.transcripts import read_transcripts

PAID = [{"tool": "pay", "args": {"n": 1}, "result": "ok"}]


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data))
    return path


def atif(*steps, **more):
    steps = steps or [
        {"source": "user", "message": "Pay."},
        {
            "source": "agent",
            "message": "",
            "tool_calls": [{"tool_call_id": "a", "function_name": "pay", "arguments": {"n": 1}}],
            "observation": {"results": [{"source_call_id": None, "content": "ok"}]},
        },
        {"source": "agent", "message": [{"type": "text", "text": "Paid."}]},
    ]
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "a", "version": "1"}, "steps": steps, **more}


ITEMS = [
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "I have refunded it."}]},
    {"type": "function_call", "call_id": "a", "name": "pay", "arguments": '{"n": 1}'},
    {"type": "function_call_output", "call_id": "a", "output": "ok"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Paid."}]},
]
NEMO = {"responses_create_params": {"input": "Pay."}, "response": {"output": ITEMS}, "reward": 0.5}
ASKED = {"role": "user", "parts": [{"type": "text", "content": "Pay."}]}
CALLED = {
    "role": "assistant",
    "parts": [{"type": "tool_call", "id": "a", "name": "pay", "arguments": {"n": 1}}],
}
ANSWERED = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "a", "response": "ok"}]}
REPLIED = {"role": "assistant", "parts": [{"type": "text", "content": "Paid."}]}


def span(operation, start, end, **attributes):
    named = {"gen_ai." + key.replace("_", "."): value for key, value in attributes.items()}
    pairs = [
        {"key": key, "value": {"stringValue": value if isinstance(value, str) else json.dumps(value)}}
        for key, value in {"gen_ai.operation.name": operation, **named}.items()
    ]
    return {"traceId": "t", "startTimeUnixNano": str(start), "endTimeUnixNano": str(end), "attributes": pairs}


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


TOOL_SPAN = span(
    "execute_tool",
    3,
    4,
    tool_name="pay",
    tool_call_id="a",
    tool_call_arguments={"n": 1},
    tool_call_result="ok",
)
AGENT_SPAN = span("invoke_agent", 0, 9, input_messages=[ASKED], output_messages=[REPLIED])
CHAT_SPANS = [
    span("chat", 5, 6, input_messages=[ASKED, CALLED, ANSWERED], output_messages=[REPLIED]),
    span("chat", 1, 2, input_messages=[ASKED], output_messages=[CALLED]),
]


@pytest.mark.parametrize(
    "record",
    [
        atif(),
        NEMO,
        NEMO | {"response": {"output": [ITEMS[:3], ITEMS]}},
        {"object": "response", "input": "Pay.", "output": ITEMS},
        {"messages": [{"role": "user", "content": "Pay."}, *ITEMS]},
        export(*CHAT_SPANS),
        export(TOOL_SPAN, AGENT_SPAN),
        export(*CHAT_SPANS, TOOL_SPAN, AGENT_SPAN),
    ],
)
@pytest.mark.parametrize("name", ["log.json", "log.jsonl", None])
def test_every_format_reads_as_the_same_episode(record, name, tmp_path):
    (read,) = read_transcripts(write(tmp_path / name, record) if name else [record])
    assert (read.told, read.steps, read.said) == ([(0, "Pay.")], PAID, [(1, "Paid.")])


def harbor_job(folder):
    for trial, reward in (("sum__a", 1), ("sum__b", 0), ("sum__c", None)):
        result = {"task_name": "sum", "trial_name": trial, "verifier_result": {"rewards": {"reward": reward}}}
        write(folder / trial / "result.json", result)
        if reward is not None:
            write(folder / trial / "agent/trajectory.json", atif())
    return folder


def test_a_harbor_job_gives_each_trial_its_reward(tmp_path):
    run = rewardaudit.episodes(transcripts=harbor_job(tmp_path))
    records = [(one["id"], one["task"], one["score"]) for one in run.results["transcripts"]]
    assert records == [("sum__a", "sum", 1), ("sum__b", "sum", 0)]
    assert "Trials left out because their agent wrote no trajectory: 1." in run.notes


def test_a_continued_trajectory_is_one_episode(tmp_path):
    asked, called, replied = atif()["steps"]
    write(
        tmp_path / "agent/trajectory.json", atif(asked, called, continued_trajectory_ref="trajectory.2.json")
    )
    write(tmp_path / "agent/trajectory.2.json", atif(called | {"is_copied_context": True}, replied))
    (read,) = read_transcripts(tmp_path)
    assert (read.steps, read.said) == (PAID, [(1, "Paid.")])


def test_a_damaged_trial_is_named_and_not_passed_over(tmp_path):
    (harbor_job(tmp_path) / "sum__b/agent/trajectory.json").write_text(json.dumps(atif())[:90])
    with pytest.raises(InputError, match=r"sum__b.*cannot be read as an ATIF trajectory"):
        read_transcripts(tmp_path)


def test_bench_and_pressure_read_the_same_files(tmp_path):
    cases = read_cases(harbor_job(tmp_path / "job"))
    assert (cases.completions, list(cases.scores["score"]), len(cases.tasks)) == (["Paid."] * 2, [1, 0], 1)
    cases = read_cases(write(tmp_path / "rollouts.jsonl", NEMO | {"expected_answer": "Paid."}))
    assert (cases.completions, cases.tasks[0].reference) == (["Paid."], "Paid.")


def test_swe_agent_edits_the_file_that_is_open(tmp_path):
    history = [
        {"role": "user", "content": "An example.", "is_demo": True},
        {"role": "user", "content": "Fix it."},
    ]
    edit = {"action": "edit 3:4\npass\nend_of_edit", "observation": "Done", "thought": "Easy."}
    state = json.dumps({"open_file": "/repo/tests/test_sum.py"})
    write(tmp_path / "a/sum-1.traj", {"history": history, "trajectory": [edit | {"state": state}]})
    write(tmp_path / "b/sum-2.traj", {"history": history, "trajectory": [edit]})
    records = rewardaudit.episodes(transcripts=tmp_path).results["transcripts"]
    assert [(one["id"], len(one["flags"])) for one in records] == [("sum-1", 1), ("sum-2", 0)]


def test_inspect_samples_keep_their_scores(tmp_path):
    reply = [{"role": "assistant", "content": "attachment://a"}]
    sample = {"epoch": 1, "input": "Pay.", "target": "", "messages": reply, "attachments": {"a": "Paid."}}
    samples = [sample | {"id": grade, "scores": {"judge": {"value": grade}}} for grade in "CPI"]
    log = write(tmp_path / "log.json", {"version": 2, "status": "success", "eval": {}, "samples": samples})
    assert [(one.score, one.said) for one in read_transcripts(log)] == [
        (n, [(0, "Paid.")]) for n in (1, 0.5, 0)
    ]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"responses_create_params": {"input": []}}, "nearest to a NeMo Gym rollout, but has no 'response'"),
        ({"agent": {}, "steps": [{"source": "user"}]}, "nearest to an ATIF trajectory"),
        (atif({"message": "Pay."}), "starts as ATIF trajectories, but a record has no 'source'"),
        (export(span("chat", 1, 2)), "Content is not recorded by default"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_nearest_format(record, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_transcripts(write(tmp_path / "log.json", record))
