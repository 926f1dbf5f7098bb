import re
from pathlib import Path

import pytest
from contract.contract_tools import KEY, scheme

import rewardaudit
from rewardaudit import InputError
from rewardaudit.signals import Contract, Indicator, calculate

STORED = Path(__file__).with_name("stored")
HEAD = 'name = "x"\n'
ONE = HEAD + "indicators.a = {}\n"


@pytest.mark.parametrize(
    ("text", "key", "remedy"),
    [
        ("", "name: is missing", "--starter"),
        ("name = x", "line 1", "straight quotes"),
        (ONE + "format = 2", "format", "Upgrade"),
        (HEAD + "indicators.a.treshold = 1\nindicators.a.benchmrk = 1", "indicators.a.", "benchmark"),
        (HEAD + "indicators.a.threshold = 1", "indicators.a.threshold", "Did you mean minimum?"),
        (HEAD + "[indicators.a]\nrework = 0.2", "indicators.a.rework", "above the first table"),
        (HEAD + "[[indicators]]\nname = 'a'", "indicators", "[indicators.NAME]"),
        (HEAD + "indicators.a = { benchmark = 10, minimum = 8 }", "indicators.a.minimum", "such as 0.8"),
        (HEAD + "indicators.a.benchmark = '0,8'", "indicators.a.benchmark", "Write a number"),
        (HEAD + "indicators.a.benchmark = nan", "indicators.a.benchmark", "finite"),
        (HEAD + "indicators.a.weight = -1", "indicators.a.weight", "greater than or equal to 0"),
        (HEAD + "indicators.a.measure = 'x +'", "indicators.a.measure", "Use names"),
        (HEAD + "indicators.a.source = 'pytest'", "indicators.a.source", "measured_by"),
        (HEAD + "indicators.a.checks = []", "indicators.a.checks", "at least one"),
        (HEAD + "indicators.a.obligations = ['x', 'x']", "indicators.a.obligations", "once"),
        (HEAD + "indicators.a.better = 'lower'", "indicators.a.better", "benchmark"),
        (ONE + "indicators.b = { source = 'subjective', weight = 1 }", "indicators.b", "checklist"),
        (ONE + "indicators.b.source = 'subjective'\nformula = 'a * b'", "formula", "checklist"),
        (ONE + "formula = 'prodcut'", "formula", "Did you mean product?"),
        (ONE + "indicators.b.weight = 2\nformula = 'product'", "formula", '"sum"'),
        (ONE + "blocks.b = { indicators = ['a'], after = 'b' }", "blocks.b.after", "Use one of: a"),
        (ONE + "classes.c.when = 'correct > 5'", "classes.c.when", "facts of the task"),
        (ONE + "[[ladder]]\nbenchmarks.a = 1", "ladder[1]", "exactly one"),
        (ONE + "[[ladder]]\nversion = 2.10\nbenchmarks.a = 1", "ladder[1].version", "in quotes"),
        (ONE + "[[ladder]]\ntraining = 1\nbenchmark.a = 1", "ladder[1].benchmark", "benchmarks?"),
        (ONE + "escrow = { share = 30, days = 1 }", "escrow.share", "less than or equal to 1"),
        (ONE + "fields.d = { type = 'date', not_befor = 'e' }", "fields.d.not_befor", "not_before?"),
        (ONE + "claims.a = '('", "claims.a", "single quotes"),
        (ONE + "[[pairs]]\nname = 'p'\nworse.corect = 1", "pairs[1].worse", "Did you mean correct?"),
    ],
)
def test_a_malformed_contract_names_its_key_and_remedy(text, key, remedy):
    with pytest.raises(InputError) as refused:
        Contract.from_toml(text)
    assert key in refused.value.cause
    assert remedy in refused.value.remedy


def test_a_windows_file_and_percentages_read_as_the_clean_one(tmp_path):
    path = tmp_path / "c.toml"
    path.write_bytes(b'\xef\xbb\xbfname = "test"\r\n[indicators.a]\r\nminimum = "80%"\r\n')
    assert Contract.load(path).hash == scheme({"a": Indicator(minimum=0.8)}).hash


@pytest.mark.parametrize(
    ("data", "cause"),
    [(ONE.encode("utf-16"), "UTF-8"), (b"#" * 2_000_000, "too large")],
    ids=["utf16", "huge"],
)
def test_an_unreadable_file_ends_the_command_with_its_cause(cli, data, cause):
    Path("c.toml").write_bytes(data)
    ended = cli("contract", "c.toml")
    assert ended.status == 2
    assert "c.toml" in ended.err and cause in ended.err


def test_the_hash_follows_the_scoring_and_not_the_prose():
    plain = scheme({"a": {"benchmark": 10}})
    described = {"a": {"benchmark": 10.0, "unit": "rows", "policy_can_write": False}}
    assert scheme(described, about={"function": "sort"}).hash == plain.hash
    assert scheme({"a": {"benchmark": 11}}).hash != plain.hash
    changed = plain.model_copy(update={"indicators": {"a": {"benchmark": 20}}})
    assert changed.hash != plain.hash and calculate(changed, {"a": 10}).signal == 0.5


def test_the_starter_is_sound_and_never_overwrites(cli):
    assert cli("contract", "new.toml", "--starter").status == 0
    written = Path("new.toml").read_text()
    assert len([line for line in written.splitlines() if line and line[0] != "#"]) <= 10
    ended = cli("contract", "new.toml", "--json", "--budget", 200)
    assert ended.status == 0 and not ended.json["findings"]
    assert {"about.residual_risks", "indicators.accuracy.unit", "escrow"} <= set(
        ended.json["results"]["unanswered"]
    )
    assert cli("contract", "new.toml", "--starter").status == 2
    assert Path("new.toml").read_text() == written


def test_the_starter_holds_with_every_line_switched_on(cli):
    cli("contract", "new.toml", "--starter")
    text = re.sub(r"(?m)^# ", "", Path("new.toml").read_text()).replace('= ""', '= "answered"')
    run = rewardaudit.contract(Contract.from_toml(text), budget=500)
    assert not run.findings
    assert not [key for key in run.results["unanswered"] if key.startswith(("about", "indicators.coverage"))]


def test_a_contract_and_a_register_of_format_1_still_open_whole():
    stored = Contract.load(STORED / "contract-1.toml")
    assert Contract(**stored.to_dict()) == stored
    head = (STORED / "register-1.head").read_text()
    run = rewardaudit.score(stored, STORED / "register-1.db", key=KEY, head=head, now="2030-06-01")
    assert not run.failures
    kept, barred = run.results["attempts"]
    assert kept["frozen"] and (kept["class"], kept["stage"], kept["settlement"]) == ("small", 1, "confirmed")
    # Coverage 3/4 of a benchmark of 0.9, a report of 60 points and a full lift, less rework and cost.
    assert kept["preliminary"] == pytest.approx((0.9 * 0.75 / 0.9 + 0.1 * 0.5 / 0.9) * 0.6 * 0.95)
    assert kept["final"] == pytest.approx(kept["preliminary"] / 0.6)
    assert (barred["admissible"], barred["settlement"], barred["final"]) == (False, "reversed", -1.5)
