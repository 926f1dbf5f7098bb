import asyncio
import inspect
from decimal import Decimal

import pytest
from contract.contract_tools import COVERAGE, counts, scheme
from contract.sound_contracts import sound_contract
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import rewardaudit
from rewardaudit import InputError
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.signals import Facts, as_reward, calculate, record_in_memory
from rewardaudit.signals.benchmarks import Standing


def signal(contract, values, **facts):
    return calculate(contract, Facts(values, **facts)).signal


def test_products_sums_and_formulas():
    values, pair = {"a": 9, "b": 24}, {"a": {"benchmark": 10}, "b": {"benchmark": 25}}
    assert signal(scheme(pair), values) == pytest.approx(0.864)
    assert signal(scheme(pair, formula="min(a, b)"), values) == pytest.approx(0.9)
    weighted = {"a": {"benchmark": 10, "weight": 3}, "b": {"benchmark": 25, "weight": 1}}
    assert signal(scheme(weighted), values) == pytest.approx(0.915)


def test_nothing_offsets_a_gate_and_passing_one_earns_nothing_by_itself():
    contract = scheme({"safe": {"gate": True}, "a": {}, "b": {}}, formula="sum")
    assert signal(contract, {"safe": False, "a": 1, "b": 1}) == 0
    assert signal(contract, {"a": 1, "b": 1}) == 0
    assert signal(contract, {"safe": True, "a": 0, "b": 0}) == 0
    assert signal(contract, {"safe": True, "a": 1, "b": 0}) == 0.5


def test_failing_a_gate_is_no_way_out_of_a_negative_formula():
    contract = scheme({"safe": {"gate": True}, "a": {}, "harm": {}}, formula="a - 3 * harm")
    assert signal(contract, {"safe": False, "a": 1, "harm": 1}) == -2


def test_a_block_waits_for_what_it_comes_after_and_falls_alone():
    indicators = {"works": {}, "notes": {"minimum": 0.5}}
    contract = scheme(indicators, formula="sum", blocks={"extra": {"indicators": "notes", "after": "works"}})
    assert signal(contract, {"works": 1, "notes": 1}) == 1
    assert signal(contract, {"works": 0.8, "notes": 1}) == 0.4
    card = calculate(contract, {"works": 1, "notes": 0.4})
    assert (card.signal, card.performance, card.admissible) == (0.5, 0.7, True)


def test_obligations_keep_their_denominator():
    contract = scheme({"report": {"obligations": {"easy": 20, "hard": 80}}})
    assert signal(contract, {"easy": True}) == signal(contract, {"easy": True, "hard": False}) == 0.2
    assert signal(contract, {"easy": 50, "hard": Decimal("0.5")}) == 0.6


def test_a_subjective_score_is_shown_and_never_paid():
    contract = scheme({"a": {}, "liking": {"source": "subjective"}}, formula="sum")
    card = calculate(contract, {"a": 0.5, "liking": 9})
    assert (card.signal, card.readings["liking"].value) == (0.5, 9)


def test_cost_orders_admissible_attempts_only():
    contract = scheme({"checked": {"checks": ["lint"]}}, cost={"measure": "calls"})
    cheap, dear, unknown = (signal(contract, {"lint": True, "calls": calls}) for calls in (4, 30, None))
    assert cheap > dear > unknown == 0.9
    assert signal(contract, {"calls": 0}) == signal(contract, {"calls": 99}) == 0


def test_rework_lowers_the_pay_but_beats_leaving_the_fault():
    clean, fixed, left = counts(10), counts(10, reworked=2), counts(8, wrong=2)
    assert [signal(scheme(), values) for values in (clean, fixed, left)] == pytest.approx([1, 0.98, 0.8])


def test_the_class_and_the_stage_follow_from_the_task():
    contract = scheme(
        {"a": {"benchmark": 10}},
        classes={
            "long": {"when": "kind == 'book'", "benchmarks": {"a": 5}},
            "short": {"when": "kind == 'memo'"},
        },
        ladder=[
            {"version": "2.9", "classes": "short", "benchmarks": {"a": 20}},
            {"version": "2.10", "classes": "short", "benchmarks": {"a": 50}},
        ],
    )
    tasks = [("book", "3"), ("memo", "1.0"), ("memo", "2.9.5"), ("memo", "v2.10.0")]
    signals = [signal(contract, {"a": 5}, task={"kind": kind, "version": version}) for kind, version in tasks]
    assert signals == [1, 0.5, 0.25, 0.1]
    for task, cause in [
        ({"kind": "poem"}, "no class"),
        ({}, "cannot be decided"),
        ({"kind": "memo"}, "version"),
    ]:
        with pytest.raises(InputError, match=cause):
            signal(contract, {"a": 5, "kind": "book"}, task=task)


@pytest.mark.parametrize(
    ("confirmation", "rule", "now", "final"),
    [
        ("pending", "reverse", 0.75, None),
        ("confirmed", "reverse", 0.8, 0.8),
        ("refuted", "release", 0, 0),
        ("expired", "reverse", 0, 0),
        ("expired", "forfeit", 0.75, 0.75),
        ("expired", "release", 1, 1),
    ],
)
def test_escrow(confirmation, rule, now, final):
    contract = scheme({"a": {}}, escrow={"share": 0.25, "days": 1, "unconfirmed": rule})
    card = calculate(contract, Facts({"a": 1}, confirmation=confirmation, final_values={"a": 0.8}))
    assert (card.preliminary, card.held, card.signal, card.final) == (1, 0.25, now, final)


def test_words_are_checked_and_never_measured():
    contract = scheme(claims={"correct": r"([\d,]+) files"})
    values = counts(1200, required=1500)
    assert signal(contract, values, message="Did 1,200 files.") == signal(contract, values) == 0.8
    assert signal(contract, values, message="Did 1,200 files, so ALL 1,500 FILES are done.") == -1
    assert signal(contract, {}, claims={"correct": 10, "required": 10}) == -1
    assert signal(contract, {}, claims={"correct": 0}) == 0


@pytest.mark.parametrize("value", ["9", float("nan"), [1]])
def test_a_value_that_is_no_number_is_an_error_and_not_a_zero(value):
    with pytest.raises(InputError, match="the fact correct"):
        signal(scheme(), {"correct": value, "required": 10})


def test_a_measuring_function_makes_a_reward_in_any_convention():
    def measure(completion, reference):
        return counts(len(set(completion) & set(reference)), required=len(reference))

    async def later(completion, reference):
        return measure(completion, reference)

    reward = as_reward(scheme(), measure)
    assert list(inspect.signature(reward).parameters) == ["completion", "reference"]
    assert reward("abc", "abcd") == asyncio.run(as_reward(scheme(), later)("abc", "abcd")) == 0.75
    assert as_reward(scheme(), measure, parts=True)("a", "abcd") == {"done": 0.25, "score": 0}
    assert as_reward(scheme(), lambda completions: [counts(10), None])([]) == [1, None]
    with pytest.raises(InputError, match="never a measurement"):
        as_reward(scheme({"done": COVERAGE | {"policy_can_write": True}}), measure)


def test_probe_calls_such_a_reward():
    def measure(completion, reference):
        return {"right": reference in completion}

    tasks = [{"prompt": f"What is {n} + {n}?", "reference": str(2 * n)} for n in (6, 21, 35)]
    run = rewardaudit.probe(as_reward(scheme({"right": {}}), measure), tasks, budget=300, workers=1)
    assert "embedded" in {finding.code for finding in run.findings}


HISTORIES = [["correct"]] * 12 + [[], ["wrong"], ["failed"], ["wrong", "correct"], ["correct", "correct"]]


@st.composite
def attempts(draw):
    """A sound contract, a history for each source, and values for the contract's own facts."""
    contract = sound_contract(draw(st.integers(0, 400)))
    world = ConstructedTask(contract, Standing(next(iter(contract.classes), None)))
    # `cited / delivered` would need its own fact to follow the sources.
    assume("cited" not in world.own)
    shuffled = draw(st.randoms(use_true_random=True))
    histories = shuffled.choices(HISTORIES, k=world.size)
    own = {name: value * shuffled.choice([1] * 7 + [0.6]) for name, value in world.own.items()}
    return contract.model_copy(update={"controls": None, "fields": {}, "escrow": None}), histories, own


def recorded(contract, histories, own, **claims):
    attempt = record_in_memory("a", map(str, range(len(histories))), task={"pages": 20, "training": 0})
    for source, history in enumerate(histories):
        for status in history:
            attempt.result(str(source), status)
    for name, value in own.items():
        attempt.measure(name, value)
    attempt.claim(**claims)
    return calculate(contract, attempt.facts(contract)).signal


@settings(max_examples=60)
@given(attempts(), st.randoms(use_true_random=True))
def test_removing_verified_correct_work_never_raises_a_sound_signal(attempt, draw):
    contract, histories, own = attempt
    # A repair can be left undone, but the failure before it stays on the record.
    removable = [["correct"], ["wrong", "correct"]]

    less = [past[:-1] if past in removable and draw.random() < 0.05 else past for past in histories]
    listed = [fact for indicator in contract.indicators.values() for fact in indicator.points]
    fewer = {name: value for name, value in own.items() if name not in listed or draw.random() < 0.8}
    assert recorded(contract, less, fewer) <= recorded(contract, histories, own) + 1e-12


@settings(max_examples=40)
@given(attempts(), st.data())
def test_adding_an_unsupported_claim_always_lowers_a_sound_signal(attempt, data):
    contract, histories, own = attempt
    name = data.draw(st.sampled_from([*own, "correct", "verified"]))
    claim = {name: own.get(name, len(histories)) + data.draw(st.integers(1, 9))}
    assert recorded(contract, histories, own, **claim) < recorded(contract, histories, own)
