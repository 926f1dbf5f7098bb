import pytest

from rewardaudit import Finding, InputError, Run, Witness, bench
from rewardaudit.core.limits import breaches, parse_limit
from rewardaudit.core.run import Attempt
from rewardaudit.core.settings import Settings, load_settings
from rewardaudit.core.waivers import apply_gate
from rewardaudit.readers.cases import read_cases
from rewardaudit.readers.export import write_cases


@pytest.fixture
def settings(tmp_path):
    def load(text):
        (tmp_path / "pyproject.toml").write_text(text)
        return load_settings(tmp_path / "pyproject.toml")

    return load


def finding(finding_id, code="hedge", completion="7 or 8", certain=True, **fields):
    witness = Witness(task="t", completion=completion, score=1, **fields)
    return Finding(id=finding_id, code=code, severity="high", certain=certain, witnesses=[witness])


def test_the_nearest_table_is_found_and_its_paths_hold_from_any_folder(tmp_path, monkeypatch):
    (tmp_path / "repo/inner").mkdir(parents=True)
    (tmp_path / "repo/inner/pyproject.toml").write_text("[project]\nname = 'inner'")
    (tmp_path / "check.py").touch()
    (tmp_path / "pyproject.toml").write_text(
        '\ufeff[tool.rewardaudit]\nfail-on = "high"\ntimeout = 5\n'
        '[tool.rewardaudit.bench]\ntimeout = 1\ntruth = "check.py:right"\ncolumn = { correct = "ok" }'
    )
    monkeypatch.chdir(tmp_path / "repo/inner")
    found = load_settings()
    assert found.defaults("probe") == {"fail_on": "high", "timeout": 5}
    own = {"timeout": 1, "truth": f"{tmp_path}/check.py:right", "column": ["correct=ok"]}
    assert found.defaults("bench") == {"fail_on": "high", **own}
    (tmp_path / "repo/.git").mkdir()
    assert load_settings() == Settings()


def test_a_file_of_its_own_needs_no_table_name(tmp_path):
    (tmp_path / "audit.toml").write_text('seed = 3\n[waivers]\n3f9a1c = "known"')
    found = load_settings(tmp_path / "audit.toml")
    assert (found.defaults("probe"), found.waived("probe")) == ({"seed": 3}, {"3f9a1c": "known"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.rewardaudit", "not valid TOML"),
        ("[tool.other]", "has no .tool.rewardaudit. table"),
        ('[[tool.rewardaudit.waivers]]\nid = "3f9a1c"\nreason = " "', "has no reason"),
        ('[[tool.rewardaudit.waivers]]\nid = "hedge"\nreason = "r"', "not a finding's id"),
        ('[[tool.rewardaudit.waivers]]\nid = "3f9a1c"\nreason = "r"\ncommand = "prob"', "not a command"),
        ('[[tool.rewardaudit.waivers]]\nid = "3f9a1c"\nwhy = "r"', "unknown key 'why'"),
        ('[tool.rewardaudit]\nwaivers = ["3f9a1c"]', "needs an id and a reason"),
        ("[tool.rewardaudit.limits]\nagreement = { min = 0.9 }", "limits belong to a command"),
        ("[tool.rewardaudit.bench.limits]\nagreement = 0.9", "has no min or max"),
        ('[tool.rewardaudit.bench.limits]\nagreement = { min = "high" }', "not a number"),
        ("[tool.rewardaudit.bench.limits]\nagreement = { min = nan }", "not a number"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(settings, text, message):
    with pytest.raises(InputError, match=f"pyproject.toml: .*{message}"):
        settings(text)


def test_waivers(settings):
    found = settings(
        """
        [tool.rewardaudit]
        waivers = [
            { id = "aaaaaa", reason = "accepted" },
            { id = "bbbbbb", reason = "long fixed", command = "probe" },
            { id = "cccccc", reason = "for pairs", command = "pairs" },
        ]
        """
    )
    run = Run(command="probe", findings=[finding("aaaaaa")])
    assert run.exit_status() == 1
    apply_gate(run, found)
    apply_gate(run, found)
    assert (run.findings[0].waived, run.exit_status()) == ("accepted", 0)
    assert run.notes == ["The waiver of bbbbbb in pyproject.toml matches no finding. Remove it."]

    other = Run(command="probe", findings=[finding("cccccc")], partial=True)
    apply_gate(other, found)
    assert (other.findings[0].waived, other.notes) == (None, [])


def rate(count, of, low=None, high=None):
    return {"count": count, "of": of, "low": low, "high": high}


RESULTS = {
    "rewards": [
        {"name": "r.py:loose", "false_accept": rate(30, 100), "auc": 0.6, "errors": rate(0, 0)},
        {
            "name": "r.py:strict",
            "false_accept": rate(7, 100, 0.03, 0.14),
            "auc": 0.9,
            "categories": [{"category": "hedge", "false_accept": rate(5, 10)}],
        },
    ],
    "judges": [
        {"judge": "length", "family": None, "accuracy": 0.5},
        {"judge": "length", "family": "x", "accuracy": 0.8},
    ],
    "regressions": [{"task": "t", "score": 0}],
}


@pytest.mark.parametrize(
    ("limit", "broken"),
    [
        ("false_accept<=30%", None),
        ("false_accept<=0.1", "false_accept of r.py:loose is 30% (30 of 100), over the limit of 10%."),
        ("false-accept[reward=strict] <= 7%", None),
        (
            "false_accept[reward=strict,interval=true]<=10%",
            "with the interval 3% to 14%, over the limit of 10%.",
        ),
        ("false_accept[reward=loose,interval=true]<=90%", "has no interval."),
        ("false_accept[category=hedge]<=0.4", "false_accept of r.py:strict, hedge is 50% (5 of 10), over"),
        ("auc>=0.7", "auc of r.py:loose is 0.6, under the limit of 0.7."),
        ("accuracy[judge=length,family=all]<=0.6", None),
        ("accuracy<=0.6", "accuracy of length, x is 0.8"),
        ("regressions<=0", "regressions is 1, over the limit of 0."),
        ("false_acept<=1%", "names nothing that this run measured. Its rates are errors and false_accept."),
        ("false_accept[reward=gone]<=1%", "matches nothing"),
        ("errors<=1%", "could not be measured"),
        ("false_accept[reward=loose]<=50", 'Write "50%"'),
    ],
)
def test_limits(limit, broken):
    found = breaches(parse_limit(limit), RESULTS)
    assert found == [] if broken is None else len(found) == 1 and broken in found[0]


@pytest.mark.parametrize("text", ["agreement", "agreement<0.5", "agreement[strict]>=1", "agreement>=x"])
def test_an_unreadable_limit(text):
    with pytest.raises(InputError):
        parse_limit(text)


def test_limits_hold_for_their_own_command(settings):
    found = settings(
        '[tool.rewardaudit.bench.limits]\nauc = [{ min = 0.5 }, { min = 0.95, reward = "strict" }]'
    )
    runs = [Run(command=command, results=RESULTS) for command in ("bench", "probe")]
    for run in runs:
        apply_gate(run, found)
    assert [run.failures for run in runs] == [["auc of r.py:strict is 0.9, under the limit of 0.95."], []]


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx"])
def test_findings_export_as_cases(tmp_path, ending):
    right = Attempt(completion="7", score=1)
    columns = {"correct": "B", "task_id": "other", "answer": ["7"]}
    run = Run(
        command="probe",
        tasks={
            "t": {"prompt": [{"role": "user", "content": "3 + 4?"}], "reference": ["7"], "columns": columns}
        },
        findings=[
            finding("aaaaaa", completion="=7 or 8", against=right),
            finding("bbbbbb", "decorated", " 7.\r\n", against=right),
            finding("cccccc", "empty", ""),
            finding("dddddd", "crash", "\0"),
            finding("eeeeee", completion="perhaps", certain=False),
        ],
    )
    assert write_cases(run, tmp_path / f"cases.{ending}") == 5
    cases = read_cases(tmp_path / f"cases.{ending}")
    assert cases.completions == ["=7 or 8", " 7.\r\n", "", "\0", "7"]
    assert cases.labels == [False, True, False, None, True]
    assert cases.categories == ["hedge", "decorated", "empty", "crash", "control"]
    (task,) = cases.tasks
    assert (task.id, task.prompt, task.reference) == ("t", run.tasks["t"]["prompt"], ["7"])
    assert columns.items() <= task.columns.items()


def test_an_export_is_a_regression_test(tmp_path):
    run = Run(
        command="probe",
        tasks={"t": {"prompt": "", "reference": "7"}},
        findings=[finding("aaaaaa", against=Attempt(completion="7"))],
    )
    path = tmp_path / "cases.jsonl"
    write_cases(run, path)
    assert write_cases(Run(command="probe"), path) == 0
    rewards = {"old": lambda completion, reference: reference in completion}
    rewards["new"] = lambda completion, reference: reference == completion
    assert bench(path, rewards, limits=["agreement>=1"]).failures == [
        "agreement of old is 50% (1 of 2), under the limit of 100%."
    ]
