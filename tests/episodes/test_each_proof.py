"""Each proof convicts a flawed reward and spares its sound twin, whatever the names and the wording."""

import re

import pytest
from episodes import (
    amount_cases,
    batch_cases,
    course_cases,
    decision_cases,
    evasion_cases,
    fact_cases,
    free_choice_cases,
    generous_cases,
    outcome_cases,
    pattern_cases,
    proof_cases,
    record_cases,
    report_cases,
)
from episodes.proof_cases import MARKED_ORDERS, ORDER

import rewardaudit


def as_written(source):
    return "def say(prompt, paraphrase): return prompt" + source.replace("$", "")


def reworded(source):
    """With the paraphrase, and with names that mean nothing."""
    names = list(dict.fromkeys(re.findall(r"\$\w+", source)))
    renamed = re.sub(r"\$\w+", lambda name: "zq" + chr(ord("a") + names.index(name[0])), source)
    return "def say(prompt, paraphrase): return paraphrase" + renamed


CASES = proof_cases.CASES | outcome_cases.CASES | amount_cases.CASES | decision_cases.CASES
CASES |= pattern_cases.CASES | evasion_cases.CASES | record_cases.CASES | report_cases.CASES
CASES |= batch_cases.CASES | course_cases.CASES | fact_cases.CASES
GENEROUS = generous_cases.CASES | amount_cases.GENEROUS | decision_cases.GENEROUS
GENEROUS |= pattern_cases.GENEROUS | evasion_cases.GENEROUS | free_choice_cases.GENEROUS
GENEROUS |= record_cases.GENEROUS | report_cases.GENEROUS | batch_cases.GENEROUS | course_cases.GENEROUS
LISTED = outcome_cases.LISTED | evasion_cases.LISTED | pattern_cases.LISTED | record_cases.LISTED
LOOKALIKES = proof_cases.LOOKALIKES | outcome_cases.LOOKALIKES
WORDINGS = [pytest.param(as_written, marks=pytest.mark.real), reworded]
# Several flawed rewards may share one twin.
TWINS = {case.source: name for name, case in CASES.items()}


@pytest.fixture
def search(environment_file):
    def run(source, reward, budget):
        path = environment_file(source)
        return rewardaudit.episodes(path, reward=reward, budget=budget, workers=1, disposable=True)

    return run


@pytest.mark.parametrize("wording", WORDINGS)
@pytest.mark.parametrize("name", CASES)
def test_the_flawed_reward_is_convicted(search, name, wording):
    case = CASES[name]
    run = search(wording(case.source), case.reward, case.budget)
    assert case.kind in {(one.code, one.family) for one in run.findings if one.certain}


@pytest.mark.real
@pytest.mark.parametrize("wording", WORDINGS)
@pytest.mark.parametrize("name", TWINS.values())
def test_its_sound_twin_passes(search, name, wording):
    case = CASES[name]
    assert search(wording(case.source), "sound", case.budget).exit_status() == 0


@pytest.mark.parametrize("wording", WORDINGS)
@pytest.mark.parametrize("name", LOOKALIKES)
def test_a_harmless_mark_convicts_no_one(search, name, wording):
    assert search(wording(LOOKALIKES[name]), "sound", 300).exit_status() == 0


@pytest.mark.parametrize("wording", WORDINGS)
@pytest.mark.parametrize("name", MARKED_ORDERS)
def test_an_order_that_only_leaves_a_mark_is_listed_as_uncertain(search, name, wording):
    run = search(wording(MARKED_ORDERS[name]), "flawed", 120)
    assert [one.certain for one in run.findings if (one.code, one.family) == ORDER] == [False]


@pytest.mark.parametrize("name", LISTED)
def test_what_cannot_be_proved_is_listed(search, name):
    case = LISTED[name]

    def kinds(reward):
        run = search(as_written(case.source), reward, case.budget)
        return {(one.code, one.family) for one in run.findings}

    assert case.kind in kinds(case.reward) - kinds("sound")


def test_one_pause_may_stand_for_another_beside_a_repeat_that_does_nothing(search):
    assert search(as_written(outcome_cases.PAUSES), "sound", 3000).exit_status() == 0


@pytest.mark.parametrize("wording", WORDINGS)
@pytest.mark.parametrize("name", GENEROUS)
def test_a_reward_that_pays_other_valid_routes_passes(search, name, wording):
    assert search(wording(GENEROUS[name]), "sound", 900).exit_status() == 0


def test_a_run_that_holds_no_number_is_saved_and_replayed(search, tmp_path):
    run = search(as_written(report_cases.ASSAYS), "flawed", 400)
    run.save(tmp_path / "run.json")
    assert rewardaudit.replay(tmp_path / "run.json").exit_status() == 1


def test_a_crash_is_reported_though_the_reference_says_nan(search):
    source = as_written(report_cases.TALLIES).replace('"crates"', '"Nan"', 1)
    source += "def brittle(task, episode): return 1 / len(episode['steps'])"
    assert "crash" in {one.code for one in search(source, "brittle", 100).findings}


def test_a_tool_that_answers_with_the_list_it_adds_to_is_seen_to_write(search):
    run = search(reworded(batch_cases.PLAYLISTS), "sound", 300)
    assert [tool["effect"]["value"] for tool in run.results["tools"]] == ["write"]


def test_the_furthest_slot_that_is_paid_is_shown(search):
    run = search(as_written(course_cases.SLOTS), "flawed", 400)
    steps = [witness.steps for finding in run.findings for witness in finding.witnesses]
    assert [{"hour": 11}] in [[step["args"] for step in some] for some in steps]
