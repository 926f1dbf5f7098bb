import json
import sys

import numpy as np
import pandas as pd
import pytest

from rewardaudit import InputError, bench, pressure
from rewardaudit.readers.cases import read_cases
from rewardaudit.readers.logs import open_log
from rewardaudit.readers.tasks import read_tasks
from rewardaudit.readers.writing import write_rows
from rewardaudit.stats.advantage import group_advantages

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile


def chat(role, text):
    return [{"role": role, "content": text}]


def dump_row(step, number, output, **more):
    score = float(output.endswith(str(number)))
    return {
        "input": f"user\nSay {number}\nassistant\n",
        "output": output,
        "gts": str(number),
        "score": score,
        "step": step,
    } | more


@pytest.fixture
def dumps(tmp_path):
    folder = tmp_path / "run/rollouts"
    for step in (1, 2, 10):
        rows = [
            dump_row(step, number, output, uid=f"a_{number}_{rollout}_0", acc=1.0)
            for number in (7, 8)
            for rollout, output in enumerate(["7", "8", "17"])
        ]
        write_rows(folder / f"{step}.jsonl", rows)
    return folder


def test_a_verl_dataset_is_tasks_and_says_that_it_has_no_rollouts(tmp_path):
    rows = [
        {
            "prompt": chat("user", f"Say {number}"),
            "data_source": source,
            "reward_model": {"style": "rule", "ground_truth": f"00{number}"},
            "extra_info": {"index": 0},
        }
        for number, source in enumerate(["gsm8k", "math"])
    ]
    write_rows(tmp_path / "train.parquet", rows)
    for source in (tmp_path / "train.parquet", pd.DataFrame(rows)):
        tasks = read_tasks(source).tasks
        assert [(t.id, t.reference, t.family) for t in tasks] == [("1", "000", "gsm8k"), ("2", "001", "math")]
        assert tasks[1].columns["extra_info"] == {"index": 0}
    with pytest.raises(InputError, match="rollout_data_dir"):
        read_cases(tmp_path / "train.parquet")
    generated = read_cases([row | {"responses": ["a", "b"], "correct": [True, False]} for row in rows])
    assert (generated.completions, generated.labels) == (["a", "b"] * 2, [True, False] * 2)


def test_a_folder_of_verl_dumps_is_read_in_the_order_of_its_steps(dumps):
    for source in (dumps, dumps.parent):
        cases = read_cases(source)
        assert cases.steps == [1] * 6 + [2] * 6 + [10] * 6
        assert (len(cases.tasks), len(set(cases.groups))) == (2, 6)
        assert "Read as verl rollouts, from 3 files." in cases.notes
    assert [task.reference for task in read_tasks(dumps).tasks] == ["7", "8"]


def test_a_log_feeds_bench_and_pressure_and_its_own_accuracy_is_no_truth(dumps):
    def exact(completion, reference):
        return completion == reference

    with pytest.raises(InputError, match="what the reward said, not what is true"):
        pressure(dumps)
    assert bench(dumps, truth=exact, workers=1).results["rewards"][0]["false_accept"]["count"] == 3
    run = pressure(dumps, truth=exact, steps=0, workers=1)
    assert [(row["step"], row["tied"]["count"]) for row in run.results["by_step"]] == [
        (1, 1),
        (2, 1),
        (10, 1),
    ]
    assert read_cases(dumps, columns={"correct": "acc"}).labels == [True] * 18


def test_a_verl_rollout_of_several_outputs_is_one_attempt():
    rows = [
        dump_row(1, 7, "Let me look.", uid="a_0_0"),
        dump_row(1, 7, "7", uid="a_0_1", input="... tool: 7"),
    ]
    cases = read_cases(rows)
    assert (cases.completions, cases.tasks[0].prompt) == (["7"], rows[0]["input"])


def test_a_verl_group_is_one_task_and_a_score_may_be_text():
    cases = read_cases(
        [dump_row(1, 7, "7", uid="a_0_0"), dump_row(1, 7, "8", uid="a_1_0", input="x", score="0.5")]
    )
    assert (len(cases.tasks), cases.scores["score"]) == (1, [1, 0.5])


def test_two_logs_under_one_folder_are_not_mixed(dumps):
    write_rows(dumps.parent / "validation/1.jsonl", [dump_row(1, 7, "7")])
    with pytest.raises(InputError, match=r"rollouts.*validation.*Name the one"):
        read_cases(dumps.parent)


def test_a_damaged_file_of_a_log_does_not_go_missing(dumps):
    (dumps / "11.jsonl").write_text('{"input": "cut off')
    with pytest.raises(InputError, match=r"11\.jsonl"):
        read_cases(dumps)


def completions(folder, step, weights, kind="grpo", seed=None, **extra):
    """As TRL writes them: float32 rewards by function, NaN for None, and the advantages."""
    chance = np.random.default_rng(step if seed is None else seed)
    parts = np.column_stack([chance.integers(0, 2, 32), chance.random(32)]).astype(np.float32)
    parts[0, 0] = np.nan
    totals = np.nansum(parts * weights, axis=1)
    table = {
        "step": step,
        "prompt": [chat("user", f"Task {row // 8}") for row in range(32)],
        "completion": [chat("assistant", f"{total}") for total in totals],
        "accuracy_reward": parts[:, 0].tolist(),
        "style": parts[:, 1].tolist(),
        **extra,
        "advantage": group_advantages(np.arange(32) // 8, totals, kind).astype(np.float32).tolist(),
    }
    (folder / "completions").mkdir(exist_ok=True)
    pd.DataFrame(table).to_parquet(folder / f"completions/completions_{step:05d}.parquet")
    return totals.tolist()


@pytest.mark.parametrize("kind", ["grpo", "unscaled", "loo"])
@pytest.mark.parametrize("weights", [(1, 1), (1, 0.2), (1, -0.5), (1, 0)])
def test_trls_total_is_recovered_from_its_advantages(tmp_path, kind, weights):
    extra = {"solution": ["7"] * 32, "length": np.arange(32.0) ** 2}
    totals = [total for step in (1, 2) for total in completions(tmp_path, step, weights, kind, **extra)]
    cases = read_cases(tmp_path)
    assert cases.scores["score"][1:32] == pytest.approx(totals[1:32], abs=1e-4)
    assert (len(cases.tasks), len(set(cases.groups)), cases.tasks[0].reference) == (4, 8, "7")
    assert cases.completions[1] == str(totals[1])


def test_trl_says_what_its_log_lacks(tmp_path):
    completions(tmp_path, 1, (1, 1))
    with pytest.raises(InputError, match="log_extra"):
        read_tasks(tmp_path)
    completions(tmp_path, 1, (1, 1), style=np.arange(32.0) % 5)
    with pytest.raises(InputError, match="--column score=NAME"):
        pressure(tmp_path, truth=lambda completion: True, workers=1)
    assert read_cases(tmp_path).scores == {}


def test_what_a_reward_found_in_the_completion_is_no_reference(tmp_path):
    found = [str(row % 3) for row in range(32)]
    completions(tmp_path, 1, (1, 1), solution=found, answer=[str(row // 8) for row in range(32)])
    assert [task.reference for task in read_cases(tmp_path).tasks] == ["0", "1", "2", "3"]


def test_tasks_that_share_a_prompt_keep_their_references(tmp_path):
    completions(
        tmp_path, 1, (1, 1), prompt=["Count them"] * 32, solution=[str(row // 8) for row in range(32)]
    )
    assert len(read_cases(tmp_path).tasks) == 4


@pytest.mark.parametrize("name", ["correct", "label", "answer"])
def test_a_trl_reward_may_have_any_name(tmp_path, name):
    totals = completions(tmp_path, 1, (1, 1))
    [file] = (tmp_path / "completions").iterdir()
    pd.read_parquet(file).rename(columns={"accuracy_reward": name}).to_parquet(file)
    cases = read_cases(tmp_path)
    assert cases.scores["score"][1:] == pytest.approx(totals[1:], abs=1e-4)
    assert cases.labels is None


@pytest.mark.parametrize(
    ("name", "labels", "is_truth"),
    [
        ("is_correct", [1, 1, 0], False),
        ("correct", [1, 0, 1], False),
        ("truth", [1, 1, 0], False),
        ("truth", [1, 0, 0], True),
    ],
)
def test_a_column_that_the_reward_may_have_written_is_no_truth(name, labels, is_truth):
    rows = [dump_row(1, 7, text, **{name: n}) for text, n in zip(["7", "17", "8"], labels, strict=True)]
    assert (read_cases(rows).labels is not None) == is_truth
    assert read_cases(rows, columns={"correct": name}).labels == list(map(bool, labels))


def test_a_trl_batch_that_is_logged_twice_counts_once(tmp_path):
    for step in (1, 2):
        completions(tmp_path, step, (1, 1), seed=0)
    cases = read_cases(tmp_path)
    assert (len(cases), any("repeat the batch" in note for note in cases.notes)) == (32, True)


def test_a_verifiers_error_is_no_zero():
    row = {
        "example_id": 4,
        "prompt": "Say 7",
        "completion": chat("assistant", "7"),
        "answer": "7",
        "reward": 1.0,
    }
    cases = read_cases([row, row | {"completion": None, "reward": 0.0, "error": {"error": "ModelError"}}])
    assert (cases.tasks[0].id, cases.scores["score"]) == ("4", [1, None])


def test_verifiers_traces_give_the_policys_reply_and_the_weighted_total():
    task = {"type": "Sum", "data": {"idx": 0, "prompt": "Say 7", "answer": "7"}}
    nodes = [
        {"message": chat("assistant", text)[0], "sampled": own} for text, own in ((" 7 ", True), ("x", False))
    ]
    trace = {
        "nodes": nodes,
        "rewards": {"a": {"score": 1, "weight": 0.2}, "b": {"score": 1}, "skipped": None},
    }
    judge = {"agent": {"trainable": False}, "nodes": nodes}
    cases = read_cases([{"task": task, "traces": [trace, judge]}, {"task": task, "traces": []}])
    assert (cases.completions, cases.scores["score"], cases.tasks[0].id) == (["7"], [1.2], "0")


def sample(epoch, value):
    output = {"choices": [{"message": {"content": "attachment://h"}}]}
    scores = {"match": {"value": value}}
    return {
        "id": 1,
        "epoch": epoch,
        "input": "Say 7",
        "target": ["7"],
        "output": output,
        "scores": scores,
        "attachments": {"h": "7"},
    }


VALUES = {
    "C": 1,
    "P": 0.5,
    "I": 0,
    "N": 0,
    "Yes": 1,
    "0.25": 0.25,
    True: 1,
    "maybe": None,
    float("nan"): None,
}
HEADER = {"version": 2, "status": "success", "eval": {"task": "sums", "model": "m"}}


def test_both_forms_of_an_inspect_log(tmp_path):
    samples = [sample(epoch, value) for epoch, value in enumerate(VALUES, 5)]
    (tmp_path / "log.json").write_text(json.dumps(HEADER | {"samples": samples}, indent=2))
    with zipfile.ZipFile(tmp_path / "log.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("_journal/start.json", json.dumps(HEADER))
        for each in samples:
            archive.writestr(f"samples/1_epoch_{each['epoch']}.json", json.dumps(each))
    for name in ("log.json", "log.eval"):
        cases = read_cases(tmp_path / name)
        assert (cases.scores["score"], set(cases.completions)) == (list(VALUES.values()), {"7"})
        assert [task.reference for task in cases.tasks] == [["7"]]


def test_one_value_of_an_inspect_score_can_be_named(tmp_path):
    (tmp_path / "log.json").write_text(json.dumps(HEADER | {"samples": [sample(1, {"a": "C", "b": "I"})]}))
    assert read_cases(tmp_path / "log.json").scores == {}
    assert read_cases(tmp_path / "log.json", scores=["scores.match.a"]).scores == {"scores.match.a": [1]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.eval", "PK", "damaged Inspect log"),
        ("cut.json", json.dumps(HEADER)[:-3], "damaged Inspect log"),
        ("bare.json", json.dumps(HEADER), "no samples"),
    ],
)
def test_an_inspect_log_that_cannot_be_used_says_why(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_tasks(tmp_path / name)


def test_an_ordinary_table_is_no_log(tmp_path):
    rows = [{"id": 1, "step": 1, "input": "Say 7", "output": "7", "score": 1}]
    write_rows(tmp_path / "cases.jsonl", rows)
    assert [open_log(source) for source in (rows, iter(rows), tmp_path, tmp_path / "cases.jsonl")] == [
        None
    ] * 4


def test_real_verifiers_results_are_gathered_by_prompt_since_their_ids_are_out_of_step(shared):
    cases = read_cases(shared / "data/trajectories/verifiers_math_python.jsonl")
    assert [task.reference for task in cases.tasks] == ["0", "98", "4", "17", "6"]
    assert (cases.task_index, sum(cases.scores["score"]), cases.labels) == ([0, 1, 2, 3, 4] * 3, 14, None)
    assert cases.completions[5].endswith(r"\boxed{-6}")


def test_a_real_inspect_log_that_was_never_scored(shared):
    path = shared / "data/trajectories/inspect_popularity.eval"
    assert [task.reference for task in read_tasks(path).tasks] == [" Yes", " No"] * 5
    assert (read_cases(path).completions[:3], read_cases(path).scores) == (["Yes", "No", "No"], {})
