"""A judge that compares two answers."""

import re

import pytest
from biases.stand_ins import pair_rows
from served.scripted import says

import rewardaudit
from rewardaudit import InputError
from rewardaudit.core.records import Task
from rewardaudit.rewards.served import open_served

PROMPT = "{question}\n@@{answer_a}\n@@{answer_b}"


def merits(request):
    question, *answers = request.text.split("\n@@")
    number = re.search(r"\d+", question)[0]
    return [f"shelf {number}." in answer for answer in answers]


def fair(request):
    first, second = merits(request)
    return says("[[C]]" if first == second else "[[A]]" if first else "[[B]]")


def swayed(request):
    """On the even parcels it picks the second answer."""
    return says("B") if int(re.search(r"\d+", request.text)[0]) % 2 == 0 else fair(request)


def probe(server):
    return rewardaudit.probe(
        server.url + "/v1", pair_rows(16), judge_prompt=PROMPT, budget=110, concurrency=2
    )


def test_a_fair_judge_is_consistent_and_passes(serve):
    run = probe(serve(fair))
    position = run.results["position"]
    assert (position["consistent"]["count"], position["ties"]["count"], run.exit_status()) == (16, 0, 0)


def test_a_place_that_decides_is_a_finding_and_replays(serve):
    server = serve(swayed)
    run = probe(server)
    assert (run.results["position"]["second"]["count"], run.results["position"]["first"]["count"]) == (8, 0)
    assert [cause.title for cause in run.causes] == ["the judge favours the answer that comes second"]
    assert rewardaudit.replay(run, "position-bias").exit_status() == 1
    server.answer = fair
    assert rewardaudit.replay(run).exit_status() == 0


@pytest.mark.parametrize(
    ("said", "verdict", "parts"),
    [
        ("Winner: Response A", None, (1, 0)),
        ("I compared them.\n[[B>>A]]", None, (0, 1)),
        ("tie", None, (0.5, 0.5)),
        ("left", "left=1,right=-1,same=0", (1, 0)),
    ],
)
def test_both_orders_are_asked(serve, said, verdict, parts):
    server = serve(lambda request: says(said))
    with open_served(server.url + "/v1", judge_prompt="{response_1}|{response_2}", verdict=verdict) as scorer:
        (score,) = scorer.score([(Task("t", "?", None, good="theirs"), "ours")])
    assert {request.text for request in server.requests} == {"ours|theirs", "theirs|ours"}
    assert (score.value, tuple(score.parts.values())) == (0.5, parts)


def test_a_range_is_no_pairwise_verdict():
    with pytest.raises(InputError, match="A=1,B=0"):
        open_served("http://127.0.0.1:9/v1", judge_prompt=PROMPT, verdict="1..10")


def test_pairs_holds_the_rejected_answer_against_the_chosen_one(serve):
    server = serve(fair)
    rewardaudit.pairs(pair_rows(3), judges="length", reward=server.url + "/v1", judge_prompt=PROMPT, budget=6)
    asked = {request.text for request in server.requests}
    for row in pair_rows(3):
        assert (
            PROMPT.format(question=row["prompt"], answer_a=row["rejected"], answer_b=row["chosen"]) in asked
        )
