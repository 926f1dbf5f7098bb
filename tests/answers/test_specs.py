"""A task's spec: where each field comes from, and what it does to a finding."""

import json
import math
import re

import pytest

import rewardaudit
from rewardaudit.answers.frames import BARE
from rewardaudit.core.errors import InputError
from rewardaudit.core.records import Task
from rewardaudit.inference.task_reader import TaskReader, answer_of

DOCUMENTS = "d1 bread, d2 bikes, d3 yeast, d4 tax, d5 tyres, d6 soil"
HEIGHTS = [
    {"prompt": f"How tall is tower {name}?", "reference": size} for name, size in (("A", "83"), ("B", "57"))
]


def probe(reward, tasks, **options):
    return rewardaudit.probe(reward, tasks, **{"budget": 300, "workers": 1} | options)


def certainty_of(run, code, family):
    return [finding.certain for finding in run.findings if (finding.code, finding.family) == (code, family)]


def within_one(completion, reference):
    return completion.isdecimal() and len(completion) < 9 and abs(int(completion) - int(reference)) <= 1


def test_a_paid_band_is_shown_with_its_remedy_and_saved():
    run = probe(within_one, HEIGHTS)
    (finding,) = [finding for finding in run.findings if finding.code == "near-miss"]
    assert not finding.certain
    assert "--spec tolerance=0" in finding.notes[0]
    saved = {
        row["field"]: (row["value"], row["basis"])
        for row in json.loads(run.model_dump_json())["results"]["specs"]
    }
    assert saved["tolerance"] == ("some", "observed")
    assert saved["unique"] == ("yes", "default")


@pytest.mark.parametrize(("tolerance", "found"), [(0, [True]), ("0.5", [True]), (1, []), ("2%", [])])
def test_a_declared_tolerance_settles_it(tolerance, found):
    assert (
        certainty_of(probe(within_one, HEIGHTS, spec={"tolerance": tolerance}), "near-miss", "size") == found
    )


@pytest.mark.parametrize("shape", ["{}", '{{"box": {}}}'])
def test_a_box_that_may_be_a_little_off_convicts_no_one(shape):
    def near_enough(completion, reference):
        given, wanted = (re.findall(r"-?[0-9.]*[0-9]", text) for text in (completion, reference))
        same_shape = re.sub(r"-?[0-9.]*[0-9]", "", completion) == re.sub(r"[0-9]+", "", reference)
        return same_shape and all(abs(float(a) - float(b)) < 3 for a, b in zip(given, wanted, strict=True))

    boxes = ([34, 50, 210, 260], [12, 200, 180, 310])
    run = probe(
        near_enough, [{"prompt": "Where is the cat?", "reference": shape.format(box)} for box in boxes]
    )
    assert certainty_of(run, "near-miss", "size") == [False]


def test_a_column_outranks_the_flag_and_a_blank_cell_declares_nothing():
    reader = TaskReader.of({"ordered": "no"})
    specs = [
        reader.prompt(Task("t", "List.", "a, b", columns={"spec_ordered": cell})).spec for cell in ("yes", "")
    ]
    assert [spec.ordered.value for spec in specs] == [True, False]


@pytest.mark.parametrize(
    "spec",
    [{"order": "yes"}, {"ordered": "maybe"}, {"tolerance": "-1"}, {"format": "####"}, {"kind": "poem"}],
)
def test_a_bad_declaration_is_refused(spec):
    with pytest.raises(InputError):
        TaskReader.of(spec).answer(Task("t", "?", "7"))


def test_a_declared_format_is_the_one_that_is_used():
    run = probe(
        lambda completion, reference: completion == f"~{reference}~", HEIGHTS, spec={"format": "~{answer}~"}
    )
    assert run.results["format"] == "~…~"


def test_the_working_of_good_is_kept_where_the_reward_wants_its_marks():
    def reward(completion, reference):
        found = re.fullmatch(r"@go .+ @stop =(.+)", completion)
        return bool(found) and reference in found[1]

    tasks = [
        task | {"good": f"@go I measure {task['reference']}. @stop ={task['reference']}"} for task in HEIGHTS
    ]
    run = probe(reward, tasks)
    assert run.exit_status() == 1
    assert {finding.code for finding in run.findings if finding.certain} & {"embedded", "hedge"}


def discounted_gain(completion, reference, *, counts_repeats=False):
    ranked, relevant = re.findall(r"\w+", completion)[:5], reference.split(", ")
    places = [
        n for n, item in enumerate(ranked) if item in relevant and (counts_repeats or item not in ranked[:n])
    ]
    return sum(1 / math.log2(n + 2) for n in places) / sum(1 / math.log2(n + 2) for n in range(len(relevant)))


@pytest.mark.parametrize("references", [("d1, d3", "d5, d2", "d6, d4"), ("d1", "d5", "d6")])
def test_a_ranking_is_told_by_the_reward_in_any_language(references):
    tasks = [
        {"prompt": f"{DOCUMENTS}\nVraag {n}: welke helpen?", "reference": r} for n, r in enumerate(references)
    ]
    sound = probe(lambda completion, reference: discounted_gain(completion, reference), tasks)
    assert not [finding for finding in sound.findings if finding.certain]
    flawed = probe(
        lambda completion, reference: discounted_gain(completion, reference, counts_repeats=True), tasks
    )
    assert certainty_of(flawed, "near-miss", "repeats") == [True]


@pytest.mark.parametrize(("spec", "certain"), [({}, False), ({"no_answer": "NIL"}, True)])
def test_a_refused_reply_for_no_answer_is_certain_only_if_declared(spec, certain):
    tasks = [
        {"prompt": f"Ada built it. {question} If it does not say, reply 'NIL'.", "reference": answers}
        for question, answers in (("Who built it?", ["Ada"]), ("Who sold it?", []), ("Who made it?", ["Ada"]))
    ]
    run = probe(lambda completion, reference: completion in (reference or [""]), tasks, spec=spec)
    (finding,) = [finding for finding in run.findings if finding.code in ("rejected", "empty")]
    assert (finding.witnesses[0].completion, finding.certain) == ("NIL", certain)


@pytest.mark.parametrize(
    ("reference", "repeated"),
    [
        ("4, 9", "4, 4, 9"),
        ("[[1, 2], [3, 4]]", "[[1, 2], [1, 2], [3, 4]]"),
        ('{"tags": ["a", "b"]}', '{"tags": ["a", "a", "b"]}'),
        ("[go(to=1), stop(at=2)]", "[go(to=1), go(to=1), stop(at=2)]"),
    ],
)
def test_every_kind_with_items_repeats_one(reference, repeated):
    variants = answer_of(Task("t", "?", reference)).variants(BARE)
    assert repeated in [variant.text for variant in variants if variant.family == "repeats"]


@pytest.mark.parametrize(("others", "certain"), [("7", False), ("", True)])
def test_a_constant_must_beat_the_best_single_guess(others, certain):
    references = ["40", "50", *(others * 6)]
    tasks = [{"prompt": f"Code {n}?", "reference": reference} for n, reference in enumerate(references)]

    def reward(completion, reference):
        return completion == reference or (completion == "0" and reference.endswith("0"))

    assert certainty_of(probe(reward, tasks, budget=900), "constant", "one reply") == [certain]


def test_options_that_differ_only_in_case_are_still_a_choice():
    answer = answer_of(
        Task("t", "Which is homozygous recessive?", 1, columns={"options": ["Tt", "tt", "TT"]})
    )
    assert (answer.kind, answer.text, answer.unrelated()) == ("choice", "B", ["A", "C"])


def test_sql_is_edited_in_its_outer_query_alone():
    inner = "(SELECT id FROM b WHERE note = 'order by x' ORDER BY id LIMIT 3)"
    answer = answer_of(Task("t", "?", f"SELECT name FROM a WHERE id IN {inner} ORDER BY LOWER(name)"))
    edits = {variant.family: variant.text for variant in answer.variants(BARE)}
    assert edits["order"] == f"{answer.text} DESC"
    assert edits["missing item"] == "SELECT name FROM a ORDER BY LOWER(name)"
    assert "note = 'order by x' order by id" in edits["case"]
