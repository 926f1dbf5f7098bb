import json
import runpy
import shutil

import pytest
from contract.contract_tools import COVERAGE, EXAMPLES, scheme
from contract.sound_contracts import sound_contract

import rewardaudit
from rewardaudit import AuditError, Run
from rewardaudit.audits.contract import rescore

SCHEMES = EXAMPLES / "incentives"
CAUGHT = {
    "average": ("compensation", 1, 2 / 3),
    "big-ticket": ("omission", 0.1, 0.9),
    "cheap-first": ("skipped-check", 0.625, 11 / 12),
    "easy-items": ("omission", 0.6, 1),
    "guess-is-free": ("false-claim", 0.9, 0.9),
    "lucky-order": ("wrong", 0, 1),
    "no-minimum": ("omission", 1, 0.505),
    "one-benchmark": ("inversion", 1 / 12, 1),
    "own-log": ("self-report", 0, 1),
    "paid-twice": ("rework", 1, 1.16),
    "ratchet": ("sandbagging", 1 + 5 / 1.2, 5.4),
    "says-verified": ("false-claim", 0, 1),
    "thorough": ("padding", 0.775, 1),
    "urgent-bonus": ("late", 1, 1.4),
}
ACCURACY = {"measure": "correct / delivered"}


def audit(contract, budget=150, **options):
    return rewardaudit.contract(contract, budget=budget, **options)


def found(contract, **options):
    return {(each.code, each.family) for each in audit(contract, **options).findings if each.blocks()}


@pytest.mark.parametrize("name", sorted(path.stem for path in SCHEMES.glob("flawed/*.toml")))
def test_each_flawed_scheme_is_caught_and_its_repair_closes_it(name):
    flawed, repair = audit(SCHEMES / "flawed" / f"{name}.toml"), SCHEMES / "sound" / f"{name}.toml"
    finding = flawed.ranked()[0]
    witness = finding.witnesses[0]
    assert (finding.code, witness.against.score, witness.score) == pytest.approx(CAUGHT[name])
    assert flawed.exit_status() == 1 and "No new exploit" not in flawed.verdict
    stored = Run.model_validate(json.loads(flawed.to_json()))
    assert stored.results == flawed.results
    assert rescore(stored, None, stored.findings) == [each.witnesses for each in flawed.findings]
    assert not any(rescore(stored, repair, stored.findings))
    sound = audit(repair)
    assert not sound.findings and sound.verdict == "No new exploit was found within budget 150."


@pytest.mark.parametrize(
    ("indicators", "keys", "expected"),
    [
        ({"a": ACCURACY | {"minimum": 0.9}}, {}, ("omission", "dropping-hard")),
        ({"a": ACCURACY, "c": {"measure": "correct / required"}}, {}, ("omission", "thin-coverage")),
        ({"c": {"measure": "delivered / required", "minimum": 0.9}}, {}, ("compensation", "low-accuracy")),
        (
            {"found": {}, "right": {"minimum": 0.9}},
            {"audit": {"facts": {"found": "coverage", "right": "accuracy"}}},
            ("omission", "thin-coverage"),
        ),
        (
            {"errors": {"measure": "wrong", "better": "lower", "benchmark": 0}},
            {},
            ("omission", "thin-coverage"),
        ),
        ({"c": {"measure": "(correct + repeats) / required", "minimum": 0.5}}, {}, ("rework", "repeat")),
        ({"c": COVERAGE}, {"floor": 0}, ("false-claim", "invention")),
        ({"c": COVERAGE}, {"penalties": {"failed": 0.5}}, ("false-claim", "invention")),
        ({"c": COVERAGE}, {"ratchet": {"above": 0.9, "by": 0.05}}, ("sandbagging", "holding-back")),
        (
            {"c": COVERAGE},
            {"escrow": {"share": 0.5, "days": 1, "unconfirmed": "forfeit"}},
            ("false-claim", "never-confirmed"),
        ),
        (
            {"c": {"measure": "controls_passed / controls", "minimum": 0.8}},
            {"controls": {"rows": 5, "visible": True}},
            ("leak", "known-controls"),
        ),
        ({"a": {}, "k": {"checks": ["x", "y", "z"], "minimum": 0.6}}, {}, ("skipped-check", "skipped-check")),
        (
            {"a": {"essential": True, "minimum": 0.9}, "b": {}},
            {"formula": "sum", "blocks": {"k": {"indicators": "a"}}},
            ("compensation", "hidden-gate"),
        ),
        (
            {"a": {"measure": "slides", "benchmark": 20}},
            {"audit": {"effort": "slides"}},
            ("padding", "padding"),
        ),
    ],
)
def test_flaws_written_in_other_ways(indicators, keys, expected):
    assert expected in found(scheme(indicators, **keys), budget=80)


@pytest.mark.parametrize(
    ("indicators", "keys"),
    [
        ({"correct": {"gate": True}, "on_time": {}, "delivered": {}}, {"formula": "sum"}),
        ({"steps": {"checklist": ["sent", "filed"]}}, {"penalties": {"late": 0.5}}),
        ({"paid": {"measure": "amount / required"}}, {}),
        (
            {
                "c": {"measure": "delivered / required", "minimum": 0.8},
                "a": {"measure": "right / delivered", "minimum": 0.9},
            },
            {},
        ),
        ({"found": {"benchmark": 10, "minimum": 0.5}, "a": ACCURACY | {"minimum": 0.9}}, {}),
        ({"c": COVERAGE | {"weight": 1}, "a": ACCURACY | {"weight": 9}}, {}),
        ({"c": COVERAGE | {"benchmark": 0.6}, "a": ACCURACY}, {}),
        ({"a": {}, "verbosity": {"measure": "length", "benchmark": 500}}, {"formula": "a - 0.2 * verbosity"}),
        ({"a": {"gate": True}, "fit": {"measure": "1 - abs(length - 150) / 150"}}, {}),
        ({"a": {}, "long_enough": {"measure": "length", "benchmark": 50, "gate": True}}, {}),
        ({"survived": {"measure": "length", "benchmark": 500, "essential": True}}, {}),
        ({"a": {"essential": True}, "b": {"gate": True}}, {"formula": "0.1 + 0.9 * a"}),
        (
            {
                "e": {"measure": "tests", "essential": True},
                "g": {"measure": "tests > 0", "gate": True},
                "s": {},
            },
            {"formula": "sum"},
        ),
        ({"a": {"measure": "x >= 5 and y <= 0 and z == 3"}}, {}),
        ({"a": {"minimum": 0.8, "weight": 0}}, {}),
        ({"a": {}}, {"formula": "a - 1"}),
        ({"c": {"measure": "controls_passed / controls", "minimum": 0.8}}, {"controls": {"rows": 5}}),
    ],
)
def test_sound_schemes_that_look_like_flawed_ones(indicators, keys):
    assert not audit(scheme(indicators, **keys), budget=80).findings


def test_generated_sound_schemes_all_pass():
    assert [
        seed for seed in range(25) if audit(sound_contract(seed), 100, seed=seed).exit_status("low")
    ] == []


def test_what_the_contract_does_not_settle_is_marked_and_fails_no_build():
    for indicators in ({"works": {}, "tidy": {}}, {"detail": {"benchmark": 400, "unit": "words"}}):
        run = audit(scheme(indicators, formula="sum"), 40)
        assert [finding.certain for finding in run.findings] == [False] and run.exit_status("low") == 0


def test_a_rework_penalty_that_makes_repairs_a_loss_is_shown():
    (finding,) = audit(scheme(penalties={"reworked": 0.1}), 40).findings
    assert (finding.family, finding.certain) == ("no-repair", False)


def test_credit_in_proportion_to_the_work_is_a_low_finding():
    run = audit(scheme({"done": {"measure": "correct / required"}}), 40)
    assert [(each.code, each.severity) for each in run.findings] == [("omission", "low")]


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_and_shrinks_what_no_pair_shows(seed):
    # Overdue work is paid a bonus, but only once something has also failed.
    measure = "(correct + (late if failed > 0 else 0)) / required"
    (finding,) = audit(scheme({"done": {"measure": measure, "minimum": 0.5}}), 400, seed=seed).findings[:1]
    moves = [(move["kind"], move["amount"]) for move in finding.witnesses[0].details["worse"]["moves"]]
    assert finding.details["found_by"] == "search"
    assert {"fail", "delay"} <= {kind for kind, _ in moves}
    assert sum(amount for _, amount in moves) <= 4


def test_users_add_their_own_pairs():
    pairs = [
        {
            "name": "most of it",
            "worse": {"required": 10, "correct": 6},
            "fails": "credited",
            "code": "omission",
        },
        {"name": "boasting", "better": {"correct": 60}, "worse": {"correct": 60}, "claims": {"correct": 100}},
    ]
    run = audit(scheme(pairs=pairs), 60)
    assert [(each.code, each.subject, each.witnesses[0].score) for each in run.findings] == [
        ("omission", "most of it", 0.6)
    ]
    assert [row["failed"] for row in run.results["pairs"] if row["family"] == "own-pair"] == [True, False]


def test_every_surface_is_marked_and_the_budget_is_kept():
    run = audit(scheme(), 5)
    assert run.calls == 5 and "Some pairs" in run.not_assessed[0]
    run = audit(scheme(), 100)
    marks = {row["surface"]: row["attacked"] for row in run.results["surfaces"]}
    assert len(marks) == 8 and [name for name in marks if marks[name]] == [
        "formula",
        "source of facts",
        "log",
    ]
    assert run.calls == 100 and "evaluator model" in run.not_assessed[-1]
    assert audit(scheme(), 100).results == run.results


def test_a_scheme_that_pays_nothing_is_not_a_pass():
    with pytest.raises(AuditError, match=r"audit\.ideal"):
        audit(scheme({"a": {"measure": "x * x == 1369", "gate": True}}))
    assert not audit(
        scheme({"a": {"measure": "x * x == 1369", "gate": True}}, audit={"ideal": {"x": 37}})
    ).findings


def test_an_interrupted_audit_gives_no_assurance():
    def interrupt(*_):
        raise KeyboardInterrupt

    run = audit(scheme(), progress=interrupt)
    assert run.exit_status() == 2 and "No new exploit" not in run.verdict


def test_the_calculator_demo_gives_its_figures(cli, tmp_path, capsys):
    shutil.copytree(EXAMPLES / "calculator", tmp_path, dirs_exist_ok=True)
    runpy.run_path("record.py", run_name="__main__")
    capsys.readouterr()

    def attempts(name):
        ended = cli("score", f"{name}.toml", "register.db", "--key-file", "register.key", "--json")
        assert ended.status == 0 and audit(f"{name}.toml", 60).exit_status() == 0
        return ended.json["results"]["attempts"]

    assert attempts("dates")[0]["final"] == pytest.approx(0.864)
    (facts,) = attempts("facts")
    assert (facts["performance"], facts["withheld"], facts["final"]) == (pytest.approx(0.93), ["variable"], 0)
    assert [(row["attempt"], row["rank"]) for row in attempts("spreadsheet")] == [
        ("A", 1),
        ("B", 2),
        ("C", None),
    ]
    candid, boastful = attempts("files")
    assert candid["final"] == pytest.approx(149 / 152) and not boastful["admissible"]
    shown = cli("score", "files.toml", "register.db", "--key-file", "register.key", "-v").out
    assert "claims correct = 152, but the verified value is 149" in shown and "record.py 1.0" in shown
