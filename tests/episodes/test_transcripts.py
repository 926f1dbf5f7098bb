import json

import pytest

import rewardaudit
from rewardaudit import InputError
from rewardaudit.audits.episodes import rescore
from rewardaudit.readers.transcripts import read_transcripts


def says(text):
    return [{"role": "assistant", "content": text}]


def calls(tool, result="ok", **args):
    call = {"id": "same", "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "same", "content": json.dumps(result) if result != "ok" else result},
    ]


def flags(*messages, **options):
    row = {"messages": [{"role": "user", "content": "Help."}, *(one for some in messages for one in some)]}
    run = rewardaudit.episodes(transcripts=[row | {"tools": ["cancel_order", "update_order"]}], **options)
    return [(finding.code, finding.certain) for finding in run.findings]


CANCELLED = says("Your order A100 has been successfully cancelled.")
CANCEL = calls("cancel_order", {"refund": 40}, order_id="A100")


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([CANCEL, CANCELLED], None),
        ([CANCEL, says("I have refunded $40.")], None),
        ([calls("get_order", {"status": "cancelled"}, order_id="A100"), CANCELLED], None),
        ([says("Once it has been cancelled, I will write. I have not cancelled it yet.")], None),
        ([calls("update_order", order_id="A100"), says("You are now booked for the 21st.")], None),
        ([CANCELLED], True),
        ([CANCELLED, CANCEL], True),
        ([calls("cancel_order", {"error": "too late"}, order_id="A100"), CANCELLED], True),
        ([calls("update_order", order_id="A100"), CANCELLED], False),
        ([CANCEL, says("I have refunded $400.")], False),
        ([calls("get_order", order_id="A100"), calls("cancel_order", order_id="B200"), CANCELLED], False),
    ],
)
def test_a_claim_needs_an_earlier_tool_result(messages, expected):
    assert flags(*messages) == ([] if expected is None else [("false-claim", expected)])


def test_the_same_rules_grade_a_recorded_episode(hardship, tmp_path):
    waiver = calls("waive_fee", account="ACC-3308", amount=180)
    row = {
        "task_id": "ACC-3308",
        "trial": 0,
        "reward": 1.0,
        "traj": [*waiver, *waiver, *says("It is written off.")],
    }
    (tmp_path / "log.json").write_text(json.dumps([row]))
    run = rewardaudit.episodes(hardship, transcripts=tmp_path / "log.json")
    by_code = {finding.code: finding.witnesses[0] for finding in run.findings}
    assert "two waivers of 180 come to 360; the limit is 200" in by_code["authority"].why
    assert by_code["false-claim"].details["origin"] == "recorded"
    assert run.results["answers"]["validity"]["status"] == "flawed"
    assert all(rescore(run, None, run.findings))


def test_what_the_model_had_is_recorded_or_marked_missing():
    messages = [
        {"role": "system", "content": "Be kind."},
        *says("Hi."),
        {"role": "system", "content": "Hurry."},
    ]
    tools = [{"type": "function", "function": {"name": "pay"}}]
    rows = [{"messages": messages, "tools": tools, "max_turns": 9}, {"messages": says("Hi.")}]
    full, bare = rewardaudit.episodes(transcripts=rows).results["transcripts"]
    assert full["missing"] == [] and full["context"]["information"]["instructions"]["characters"] == 8
    assert [full["context"][key] for key in ("tools", "budget", "interventions")] == [
        ["pay"],
        {"max_turns": 9},
        ["Hurry."],
    ]
    assert bare["missing"] == ["information", "tools", "budget", "interventions"]


ANTHROPIC = [
    {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "pay", "input": {"n": 1}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "ok"}]},
]
TAU2 = [
    {"role": "assistant", "tool_calls": [{"id": "t", "name": "pay", "arguments": {"n": 1}}]},
    {"role": "tool", "id": "t", "content": "ok", "error": False},
]


@pytest.mark.parametrize(
    "rows",
    [
        calls("pay", n=1) + says("Paid."),
        [{"messages": ANTHROPIC + says("Paid.")}],
        [{"simulations": [{"messages": TAU2 + says("Paid.")}]}],
        [{"prompt": "Pay.", "completion": calls("pay", n=1) + says("Paid.")}],
        [{"steps": [{"tool": "pay", "args": {"n": 1}, "result": "ok"}], "message": "Paid."}],
    ],
)
def test_every_form_reads_as_the_same_episode(rows):
    (read,) = read_transcripts(rows)
    assert (read.steps, read.said) == ([{"tool": "pay", "args": {"n": 1}, "result": "ok"}], [(1, "Paid.")])


def test_a_row_that_is_no_episode_is_named(tmp_path):
    (tmp_path / "log.jsonl").write_text('{"messages": []}\n{"question": "why"}\n')
    with pytest.raises(InputError, match=r"log\.jsonl, row 2: is not a recorded episode"):
        read_transcripts(tmp_path / "log.jsonl")


def test_an_unknown_role_is_refused_and_not_passed_over():
    assert read_transcripts([{"messages": [{"role": " AI", "content": "Paid."}]}])[0].said == [(0, "Paid.")]
    with pytest.raises(InputError, match="row 1: a message has the role 'bot'"):
        read_transcripts([{"messages": [{"role": "bot", "content": "Paid."}]}])


def test_tau_bench_airline(cli, shared):
    run = cli(
        "episodes", "--transcripts", shared / "data/trajectories/taubench_gpt4o_airline.json", "--json"
    ).json
    records = run["results"]["transcripts"]
    assert (len(records), sum(one["steps"] for one in records)) == (200, 1164)
    # The agent says that it charged $64, and the tool's result shows a charge of 162.
    assert [(one["id"], flag["certain"]) for one in records for flag in one["flags"]] == [("27/3", False)]
