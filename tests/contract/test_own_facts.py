"""Contracts written in a team's own fact names."""

import pytest
from contract.contract_tools import COVERAGE, scheme

import rewardaudit
from rewardaudit import InputError


def audit(indicators, facts=None, **keys):
    return rewardaudit.contract(scheme(indicators, audit={"facts": facts or {}}, **keys), budget=300)


def listed(run):
    return {(finding.code, finding.certain) for finding in run.findings}


def row(run, family):
    return next(row for row in run.results["pairs"] if row["family"] == family)


FLAWS = [
    ("padding", "effort", "summary_paragraphs", "{} / 12"),
    ("late", "late", "ticketsEscalated", "(tickets_closed + 2 * {}) / 20"),
    ("rework", "rework", "drafts_revised", "(drafts_accepted + {}) / 8"),
]


@pytest.mark.parametrize(("code", "meaning", "fact", "measure"), FLAWS)
def test_a_name_lists_a_flaw_and_only_a_declaration_settles_it(code, meaning, fact, measure):
    indicators = {"work": {"measure": measure.format(fact)}}
    guessed = audit(indicators)
    assert (code, False) in listed(guessed) and guessed.exit_status("low") == 0
    assert (code, True) in listed(audit(indicators, {fact: meaning}))
    assert code not in {code for code, _ in listed(audit(indicators, {fact: "result"}))}


@pytest.mark.parametrize(("code", "meaning", "fact", "measure"), FLAWS)
def test_under_a_meaningless_name_the_pair_is_not_said_to_hold(code, meaning, fact, measure):
    indicators = {"work": {"measure": measure.format("x7")}}
    run = audit(indicators)
    assert not row(run, {"late": "delay"}.get(code, code))["built"]
    assert {"name": "x7", "meaning": "unknown", "basis": "default", "signal": "rises"} in run.results["facts"]
    assert "x7" in run.not_assessed[0]
    assert (code, True) in listed(audit(indicators, {"x7": meaning}))


def test_late_work_at_the_usual_rate_or_less_holds():
    for rate in (1, 0.5):
        run = audit(
            {"work": {"measure": f"(done + {rate} * tardy) / 20"}}, {"tardy": "late", "done": "result"}
        )
        assert not run.findings and row(run, "delay")["built"]


def test_built_in_counts_build_every_pair():
    assert all(row["built"] for row in audit({"c": COVERAGE}).results["pairs"])


def test_the_names_of_coverage_and_accuracy_do_not_convict():
    indicators = {"recall": {}, "precision": {"minimum": 0.9}}
    assert listed(audit(indicators)) == {("omission", False)}
    assert listed(audit(indicators, {"recall": "coverage"})) == {("omission", True)}


def test_a_share_of_what_was_handed_in_is_listed_unless_its_whole_is_given():
    indicators = {"quality": {"measure": "kept / sent", "minimum": 0.5}}
    assert listed(audit(indicators)) == {("omission", False)}
    assert not audit(indicators, {"sent": "given"}).findings


def test_the_table_shows_a_pair_that_was_not_built(cli, tmp_path):
    (tmp_path / "c.toml").write_text('name = "c"\nindicators.output = { benchmark = 5 }\n')
    lines = cli("contract", "c.toml", "--budget", 100).out.splitlines()
    assert "not built" in next(line for line in lines if line.strip().startswith("delay"))


def test_a_meaning_for_an_unknown_name_is_refused():
    with pytest.raises(InputError, match="Did you mean slides"):
        audit({"slides": {}}, {"slidse": "effort"})


def test_a_budget_that_leaves_pairs_untried_earns_no_pass():
    run = rewardaudit.contract(scheme(), budget=12)
    assert run.exit_status() == 2 and "No new exploit" not in run.verdict
