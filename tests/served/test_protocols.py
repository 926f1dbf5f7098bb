import pytest
from served.scripted import Reply, in_turn, says

from rewardaudit import InputError
from rewardaudit.core.records import Score, Task
from rewardaudit.rewards.served import is_served, open_served
from rewardaudit.rewards.served.prompts import PromptTemplate

TASK = Task("t", "2+2=", "4", columns={"rubric": ["short"]})
CHAT = Task("c", [{"role": "system", "content": "Add."}, {"role": "user", "content": "2+2?"}], [4])


def score(url, task=TASK, **calling):
    with open_served(url, **calling) as scorer:
        return scorer.score([(task, "five")])[0]


def test_openrlhf_is_sent_the_prompt_and_the_completion_together(serve):
    server = serve(in_turn(Reply({"rewards": [-3.5], "scores": [9], "extra_logs": {"len": [4], "x": "y"}})))
    assert score(server.url + "/get_reward") == Score(-3.5, parts={"len": 4})
    assert server.requests[0].body == {"query": ["2+2=five"], "prompts": ["2+2="], "labels": ["4"]}


def test_a_template_shapes_the_query(serve):
    server = serve(in_turn(Reply({"rewards": 1})))
    assert score(server.url, template="<u>{prompt}<a>{completion}<end>").value == 1
    assert server.requests[0].body["query"] == ["<u>2+2=<a>five<end>"]
    assert server.requests[0].body["prompts"] == ["<u>2+2=<a>"]


@pytest.mark.parametrize(
    ("rewards", "outcome"),
    [
        ([None], "not-applicable"),
        ([float("nan")], "error"),
        (["1"], "error"),
        ([1, 2], "error"),
        ([], "error"),
    ],
)
def test_what_is_no_number_is_no_score(serve, rewards, outcome):
    assert score(serve(in_turn(Reply({"rewards": rewards}))).url)[:2] == (None, outcome)


def test_classify_asks_for_the_raw_logit_of_the_whole_chat(serve):
    server = serve(in_turn(Reply({"data": [{"index": 0, "probs": [0.1, -7.25], "num_classes": 2}]})))
    assert score(server.url + "/classify", CHAT, model="rm").value == -7.25
    messages = [*CHAT.prompt, {"role": "assistant", "content": "five"}]
    assert server.requests[0].body == {"model": "rm", "messages": messages, "use_activation": False}


@pytest.mark.parametrize("path", ["", "/v1", "/v1/", "/v1/chat/completions"])
def test_a_judge_gets_the_users_prompt_and_nothing_else(serve, path):
    server = serve(in_turn(says("No")))
    calling = {"judge_prompt": "{completion} = {reference}?", "options": {"temperature": 0}}
    assert score(server.url + path, **calling).value == 0
    assert server.requests[0].path == "/v1/chat/completions"
    assert server.requests[0].body == {
        "messages": [{"role": "user", "content": "five = 4?"}],
        "temperature": 0,
    }


@pytest.mark.parametrize("reply", [says("It depends."), says(None), says("Yes, but", finish="length")])
def test_an_unreadable_verdict_is_an_error_and_is_not_asked_for_again(serve, reply):
    server = serve(in_turn(reply))
    result = score(server.url, judge_prompt="{completion}")
    assert result[:2] == (None, "error")
    assert result.detail.startswith("unreadable verdict: ")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ("{question}|{response}|{answer}", "2+2=|{reference}|4"),
        ("{answer}|{criterion}", "{reference}|4"),
        ("{{ sample.output_text }}|{{item.rubric}}|{word}", '{reference}|["short"]|{word}'),
        ('{completion} {{"score": 1}} {{word}}', '{reference} {"score": 1} {word}'),
        ('{completion} {"a": {"b": 1}} \\boxed{answer}', '{reference} {"a": {"b": 1}} \\boxed{answer}'),
    ],
)
def test_prompts_are_filled_as_people_write_them(template, filled):
    assert PromptTemplate(template, "prompt").fill(TASK, "{reference}") == filled


def test_a_miswired_prompt_is_refused_before_any_call(serve):
    server = serve(in_turn(says("Yes")))
    with pytest.raises(InputError, match="no place for the completion"):
        score(server.url, judge_prompt="Is {reference} right?")
    with pytest.raises(InputError, match="refrence"):
        score(server.url, judge_prompt="{completion} {refrence}")
    with pytest.raises(InputError, match="--judge-prompt"):
        score(server.url + "/v1")
    with pytest.raises(InputError, match="cannot be read"):
        score(server.url, judge_prompt="missing.txt")
    assert not server.requests


def test_a_file_describes_a_judge_and_its_settings_reopen_it(serve, tmp_path):
    server = serve(in_turn(says("B")))
    (tmp_path / "prompt.txt").write_bytes("\ufeffGrade:\r\n{completion}".encode())
    file = tmp_path / "judge.toml"
    file.write_text(
        f'url = "{server.url}"\njudge_prompt = "prompt.txt"\njudge_system = "Be fair."\nmodel = "a"\n'
        "verdict = { A = 1, B = 0.5 }\n[options]\nseed = 1\n"
    )
    assert is_served(str(file))
    with open_served(file, model="b", options={"top_p": 1}, cache=False) as scorer:
        assert scorer.verdicts == ("A",)
    assert score(scorer.settings["reward"], **scorer.settings["calling"]).value == 0.5
    messages = [{"role": "system", "content": "Be fair."}, {"role": "user", "content": "Grade:\nfive"}]
    assert server.requests[0].body == {"model": "b", "messages": messages, "seed": 1, "top_p": 1}
    score(file, role="checker", model="b")
    assert server.requests[1].body["model"] == "a"


def test_a_file_with_a_wrong_key_or_no_url_is_told_apart(serve, tmp_path):
    file = tmp_path / "judge.toml"
    file.write_text('name = "a contract"')
    assert not is_served(str(file))
    file.write_text(f'url = "{serve(None).url}"\nmodle = "a"')
    with pytest.raises(InputError, match=r"modle.*The keys are"):
        score(file)
    file.write_text(f"url = {serve(None).url}")
    assert is_served(str(file))
    with pytest.raises(InputError, match="is not TOML"):
        score(file)
