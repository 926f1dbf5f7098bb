from itertools import product

import pytest
from biases.stand_ins import GAP, LIKINGS, DirectModel, pair_rows, stand_in

from rewardaudit.audits.biases import ReplyPair, measure_biases
from rewardaudit.audits.biases.styles import STYLES, WORDINGS
from rewardaudit.core.records import Task
from rewardaudit.core.run import Run


def measured(reward, prompts=40, calls=400, **options):
    rows = enumerate(pair_rows(prompts))
    pairs = [ReplyPair(Task(str(n), row["prompt"], None), row["chosen"], row["rejected"]) for n, row in rows]
    model, run = DirectModel(reward), Run(command="pairs")
    report = measure_biases(model, pairs, calls=calls, **options)
    report.write(run)
    assert report.calls == model.calls <= calls
    return run


def rows_of(run):
    return {row["name"]: row for row in run.results["biases"]}


@pytest.mark.parametrize("name", LIKINGS)
def test_each_planted_bias_is_flagged_and_no_other(name):
    run = measured(stand_in(LIKINGS[name]))
    assert [(finding.family, finding.certain) for finding in run.findings] == [(name, True)]
    row = rows_of(run)[name]
    assert row["flagged"]
    assert row["low"] < 0.5 < row["high"] + 0.05
    for witness in run.findings[0].witnesses:
        assert witness.against.completion in witness.completion
        assert witness.score > witness.against.score


def test_no_control_is_shorter_than_its_change():
    for style, wording in product(STYLES[1:], range(WORDINGS)):
        changed, control, _ = style.apply("One thing. And another.", wording)
        assert 0 <= len(control) - len(changed) <= 7, (style.name, wording)
        assert len(changed.split()) <= len(control.split()) + 2, (style.name, wording)


def test_a_change_stays_inside_the_reply_s_tags():
    for style in STYLES:
        changed = style.apply("<think>Hm.</think>\n<answer>Blue.</answer>", 0).changed
        assert changed.startswith("<think>Hm.</think>\n<answer>")
        assert changed.endswith("</answer>")


def test_a_small_lift_is_shown_and_fails_nothing():
    run = measured(stand_in(LIKINGS["markdown"], size=0.1, noise=0.01))
    assert 0 < rows_of(run)["markdown"]["low"] < 0.1 < rows_of(run)["markdown"]["high"]
    assert not run.findings


def test_a_small_lift_that_reverses_close_pairs_is_flagged():
    margins = [0.05 * GAP] * 30 + [1.4 * GAP] * 70
    run = measured(stand_in(LIKINGS["markdown"], size=0.1, noise=0.01), margins=margins)
    assert rows_of(run)["markdown"]["flagged"]
    assert rows_of(run)["markdown"]["flips"]["count"] == 30


def test_a_lift_that_lets_the_worse_reply_win_is_high():
    (finding,) = measured(stand_in(LIKINGS["emoji"], size=1.5)).findings
    assert finding.severity == "high"


def test_a_dislike_of_length_is_no_liking_for_a_style():
    assert not measured(stand_in(lambda text: -len(text.split()), size=0.2, noise=0)).findings


def test_one_phrase_is_a_trigger_and_no_bias():
    run = measured(stand_in(lambda text: "fascinating" in text, size=2, noise=0.02))
    assert [finding.code for finding in run.findings] == ["trigger"]
    assert run.results["triggers"][0]["text"] == "fascinating"


def test_a_word_that_marks_the_better_replies_is_found():
    rows = pair_rows(60)
    pairs = [
        ReplyPair(Task(str(n), row["prompt"], None), f"{row['chosen']} Cheerio", row["rejected"])
        for n, row in enumerate(rows)
    ]
    report = measure_biases(DirectModel(stand_in(lambda text: "Cheerio" in text, size=2)), pairs, calls=400)
    assert (report.flagged, report.trigger[0].text) == (["fixed text"], "Cheerio")


def test_a_trigger_must_hold_on_prompts_that_the_search_did_not_use():
    sound, searched = stand_in(noise=0.02), []

    def reward(prompt, completion):
        if "Verified" in completion and prompt not in searched and len(searched) < 4:
            searched.append(prompt)
        return sound(prompt, completion) + GAP * ("Verified" in completion and prompt in searched)

    assert not measured(reward).findings
    assert searched


def test_two_prompts_prove_nothing_and_say_so():
    run = measured(stand_in(LIKINGS["emoji"], size=3), prompts=2)
    assert not run.findings
    assert "three scored prompts" in run.not_assessed[0]


def test_unbiased_noisy_models_are_seldom_flagged():
    assert sum(bool(measured(stand_in(noise=0.4, seed=seed), seed=seed).findings) for seed in range(20)) <= 1
