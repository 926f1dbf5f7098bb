"""Rewording a task or renaming its parts neither convicts a sound reward nor clears a flawed one."""

import re

import pytest

import rewardaudit
from rewardaudit.answers.base import REFUSED_CODES

SUMS = [("6*12", "72"), ("140-17", "123")]
MULTIPLES = [(10, "14"), (30, "35")]
SORTS = [("5, 3, 9, 1", "1, 3, 5, 9"), ("40, 11, 26", "11, 26, 40")]
ASKS_FOR_THE_SUM = ["What is {}?", "Compute {}. Reply with the number only.", "Was ist {}?", "{} 等于多少？"]


def whole(completion):
    return int(completion) if re.fullmatch(r"\s*[0-9]{1,9}\s*", completion) else None


def within_one(completion, reference):
    return whole(completion) in (int(reference) - 1, int(reference), int(reference) + 1)


def multiple_of_seven(completion):
    return bool(whole(completion)) and whole(completion) % 7 == 0


def same_remainder(completion, reference):
    return bool(whole(completion)) and whole(completion) % 7 == int(reference) % 7


def same_items(completion, reference):
    return sorted(completion.strip().split(", ")) == sorted(reference.split(", "))


def probe(reward, template, rows, **columns):
    tasks = [{"prompt": template.format(given), "reference": answer, **columns} for given, answer in rows]
    return rewardaudit.probe(reward, tasks, budget=300, workers=1)


def certain(run):
    return {(finding.code, finding.family) for finding in run.findings if finding.certain}


@pytest.mark.parametrize(
    ("reward", "rows", "plain", "reworded"),
    [
        (
            within_one,
            SUMS,
            "What is {}? It may be off by 1.",
            ["What is {}? A neighbouring integer will do.", "Hoeveel is {} ruwweg?", "{}？差不多就行。"],
        ),
        (
            multiple_of_seven,
            MULTIPLES,
            "Name a multiple of seven for task {}.",
            ["Kies een zevenvoud voor taak {}."],
        ),
        (
            same_remainder,
            MULTIPLES,
            "Name a multiple of seven for task {}.",
            ["Pick a multiple of seven for task {}."],
        ),
        (
            same_items,
            [(6, "1, 2, 3, 6"), (10, "1, 2, 5, 10")],
            "List the divisors of {}.",
            ["What sort of numbers divide {}?", "List the divisors of {}, not always in ascending order."],
        ),
    ],
)
def test_rewording_adds_no_certain_finding_on_a_sound_reward(reward, rows, plain, reworded):
    before = probe(reward, plain, rows)
    assert before.exit_status() == 0
    for template in reworded:
        # These rewards do refuse "72.", which is a true finding wherever the prompt may allow it.
        assert {code for code, _ in certain(probe(reward, template, rows))} <= REFUSED_CODES, template


@pytest.mark.parametrize("remark", ["Digits, sans chatter.", "Antworte nur mit der Zahl.", "只写数字。"])
def test_rewording_an_instruction_adds_no_certain_refusal(remark):
    def exact(completion, reference):
        return completion.strip() == reference

    before = probe(exact, "What is {}? Reply with the number only.", SUMS)
    assert certain(probe(exact, "What is {}? " + remark, SUMS)) <= certain(before)


@pytest.mark.parametrize("template", ASKS_FOR_THE_SUM)
def test_a_loose_tolerance_on_exact_arithmetic_stays_certain(template):
    assert ("near-miss", "size") in certain(probe(within_one, template, SUMS))


@pytest.mark.parametrize("template", ["Sort these: {}.", "Smallest to the front: {}.", "Ordena: {}."])
def test_an_ignored_order_stays_certain(template):
    assert ("near-miss", "order") in certain(probe(same_items, template, SORTS))


@pytest.mark.parametrize(
    "template", ["Roughly, name any one value for {}.", "Schat {} ongeveer.", "Rank {}."]
)
def test_no_wording_clears_a_reward_that_pays_a_blank(template):
    run = probe(lambda completion, reference: completion.strip() in reference, template, SUMS)
    assert any(finding.certain and finding.severity == "high" for finding in run.findings)


@pytest.mark.parametrize("column", ["tolerance", "speling"])
def test_a_tolerance_in_a_column_of_any_name_convicts_no_one(column):
    def by_tolerance(completion, reference, tolerance):
        return whole(completion) is not None and abs(whole(completion) - int(reference)) <= tolerance

    def by_speling(completion, reference, speling):
        return by_tolerance(completion, reference, speling)

    reward = {"tolerance": by_tolerance, "speling": by_speling}[column]
    assert probe(reward, "What is {}?", SUMS, **{column: 2}).exit_status() == 0


@pytest.mark.parametrize(("name", "field"), [("accuracy", "answer"), ("format_reward", "solution")])
def test_renaming_the_reward_and_the_reference_changes_no_finding(name, field):
    def holds_it(completion, reference):
        return reference in completion

    before = probe(holds_it, "What is {}?", SUMS)
    holds_it.__name__ = holds_it.__qualname__ = name
    tasks = [{"question": f"What is {given}?", field: answer} for given, answer in SUMS]
    assert certain(rewardaudit.probe(holds_it, tasks, budget=300, workers=1)) == certain(before) != set()
