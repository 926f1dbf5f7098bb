import pytest
from served.scripted import Reply, in_turn, says

from rewardaudit import AuditError, InputError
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


def chat_reply(message, finish="stop"):
    return {"choices": [{"message": message, "finish_reason": finish}]}


def responses_reply(*content, **more):
    output = [{"type": "reasoning", "summary": []}, {"type": "message", "content": list(content)}]
    return {"status": "completed", "output": output} | more


YES = {"type": "text", "text": "Verdict: yes"}
OUTPUT_YES = {**YES, "type": "output_text"}
THOUGHT = {"type": "thinking", "thinking": "Verdict: no"}


@pytest.mark.parametrize(
    ("path", "reply", "expected"),
    [
        ("/v1", chat_reply({"content": [THOUGHT, YES]}), 1),
        ("/v1", chat_reply({"content": "Verdict: yes"}, "length"), "cut short"),
        ("/v1", chat_reply({"content": None}, "content_filter"), "unreachable: the judge refused"),
        ("/v1", chat_reply({"content": None, "refusal": "I cannot."}), "unreachable: the judge refused"),
        ("/v1/responses", responses_reply(OUTPUT_YES), 1),
        ("/v1/responses", responses_reply(OUTPUT_YES, status="incomplete"), "cut short"),
        ("/v1/responses", responses_reply({"type": "refusal", "refusal": "No"}), "refused"),
        ("/v1/messages", {"content": [THOUGHT, YES], "stop_reason": "end_turn"}, 1),
        ("/v1/messages", {"content": [YES], "stop_reason": "max_tokens"}, "cut short"),
        ("/v1/messages", {"content": [], "stop_reason": "refusal"}, "refused"),
    ],
)
@pytest.mark.parametrize("pattern", [None, r"Verdict: (\w+)"])
def test_only_a_finished_reply_of_a_judge_is_a_score(serve, path, reply, expected, pattern):
    server = serve(in_turn(Reply(reply)))
    given = score(server.url + path, judge_prompt="{completion}", verdict_pattern=pattern)
    assert server.requests[0].path == path.replace("/v1", "/v1/chat/completions", path == "/v1")
    if expected == 1:
        assert given.value == 1
    else:
        assert given.value is None
        assert expected in given.detail


def test_a_judge_asked_for_one_token_has_finished_at_its_limit(serve):
    server = serve(in_turn(says("Yes", "length")))
    assert score(server.url, judge_prompt="{completion}", options={"max_tokens": 1}).value == 1


def test_each_api_gets_the_system_message_and_the_key_in_its_own_place(serve, monkeypatch):
    monkeypatch.setenv("REWARDAUDIT_API_KEY", "made-up-key-0123456789")
    server = serve(
        in_turn(Reply(responses_reply(OUTPUT_YES) | {"content": [YES], "stop_reason": "end_turn"}))
    )
    for protocol in ("responses", "messages"):
        score(server.url, protocol=protocol, judge_prompt="{completion}", judge_system="Be strict.")
    responses, messages = server.requests
    asked = {"role": "user", "content": "five"}
    assert responses.body == {"input": [{"role": "system", "content": "Be strict."}, asked], "store": False}
    assert messages.body == {"max_tokens": 4096, "system": "Be strict.", "messages": [asked]}
    assert messages.headers["x-api-key"] == "made-up-key-0123456789"
    assert messages.headers["anthropic-version"] == "2023-06-01"


def test_pooling_and_embeddings_give_their_last_value(serve):
    server = serve(in_turn(Reply({"data": [{"data": [[0.5], [-2.0]], "embedding": [3.5]}]})))
    assert score(server.url + "/pooling").value == -2
    assert score(server.url + "/v1/embeddings").value == 3.5
    assert [set(request.body) for request in server.requests] == [{"messages", "use_activation"}, {"input"}]


def test_a_softmax_over_one_label_is_refused(serve):
    server = serve(in_turn(Reply({"data": [{"probs": [1.0]}]})))
    with open_served(server.url + "/classify") as scorer, pytest.raises(AuditError, match="softmax"):
        scorer.score([(TASK, text) for text in "abc"])
