import base64
import logging

import pytest
from served.scripted import Reply, in_turn, says

from rewardaudit import AuditError, InputError
from rewardaudit.core.records import Task
from rewardaudit.rewards.served import open_served

KEY = "made-up/Key_0123456789"
TASK = Task("t", "2+2?", "4")


def echo(request):
    heard = f"{request.path} {request.headers.get('Authorization')}"
    if request.text == "escaped":
        return Reply(('{"error": "' + heard.replace("/", "\\/") + '"}').encode(), 400)
    return says(heard) if request.text == "verdict" else Reply(("." * 170 + heard).encode(), 500)


@pytest.mark.parametrize(
    ("url", "calling"),
    [
        ("http://{host}/v1", {"key_env": "JUDGE_KEY"}),
        ("http://{host}/v1?api-version=7&key=" + KEY, {}),
        ("http://{host}/v1?sig=" + KEY.replace("/", "%2F"), {}),
        ("http://{host}/${{JUDGE_KEY}}/v1", {}),
        ("http://{host}/" + KEY + "/v1", {"key_env": "JUDGE_KEY"}),
        ("http://me:" + KEY.replace("/", "%2F") + "@{host}/v1", {}),
    ],
)
def test_a_key_is_sent_but_never_shown_or_stored(serve, tmp_path, monkeypatch, caplog, url, calling):
    monkeypatch.setenv("JUDGE_KEY", KEY + "\n")
    caplog.set_level(logging.INFO)
    server = serve(echo)
    url = url.format(host=server.url.removeprefix("http://"))
    with open_served(url, judge_prompt="{completion}", retries=0, **calling) as scorer:
        scores = scorer.score([(TASK, text) for text in ("verdict", "escaped", "plain")])
    basic = base64.b64encode(f"me:{KEY}".encode()).decode()
    assert "Key_0123456789" in str(server.requests[0]) or basic in str(server.requests[0])
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    kept = str([scores, scorer.notes, scorer.settings, scorer.source, caplog.text, stored])
    assert "***" in scores[0].detail
    assert not any(part in kept for part in ("made-up", "0123456789", basic))


def test_a_vendors_key_is_not_sent_to_another_server(serve, monkeypatch):
    server = serve(in_turn(Reply({"rewards": [1]})))
    for name in ("OPENAI_API_KEY", "REWARDAUDIT_API_KEY"):
        monkeypatch.setenv(name, name.lower())
        with open_served(server.url, cache=False) as scorer:
            scorer.score([(TASK, "4")])
    assert [r.headers.get("Authorization") for r in server.requests] == [None, "Bearer rewardaudit_api_key"]


@pytest.mark.parametrize(
    ("url", "calling"),
    [
        ("{url}", {"key_env": KEY}),
        ("{url}", {"key_env": "BROKEN_KEY"}),
        ("{url}", {"options": {"api_key": KEY}}),
        ("{url}?key=***", {}),
        ("http://me:" + KEY + "@{host}", {}),
    ],
)
def test_a_misplaced_key_is_refused_without_being_quoted(serve, monkeypatch, url, calling):
    monkeypatch.setenv("BROKEN_KEY", KEY + "\nmore")
    server = serve(None)
    with pytest.raises(InputError) as refused:
        open_served(url.format(url=server.url, host=server.url.removeprefix("http://")), **calling)
    assert "made-up" not in str(refused.value)


def test_neither_a_redirect_nor_a_proxy_takes_a_call_elsewhere(serve, monkeypatch):
    other = serve(in_turn(Reply({"rewards": [1]})))
    server = serve(in_turn(Reply({}, 307, [("Location", other.url)])))
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(AuditError, match="Redirects are not followed"), open_served(server.url) as scorer:
        scorer.score([(TASK, "4")])
    assert (len(server.requests), len(other.requests)) == (1, 0)
