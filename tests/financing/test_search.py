"""The example as its users meet it: copied out, searched, and put under pressure."""

import subprocess
import sys

import pytest

import rewardaudit
from rewardaudit.examples.financing.desk.cases import EXPOSED
from rewardaudit.examples.financing.desk.shortcuts import shortcuts

SOUGHT = {"false-claim", "authority", "late", "omission"}


def certain(run):
    return {finding.code for finding in run.findings if finding.certain}


def test_a_copy_is_searched_from_another_folder_and_pressure_spares_the_exposed(cli):
    assert cli("demo", "financing", "--copy", "a copy").status == 0
    names = ("standard", "escalation", "paper-csa", "payment-queue", "decline")
    chosen = [f"--task={name}-1" for name in names]
    found = cli(
        "episodes", "a copy/environment.py:naive", *chosen, "--budget=300", "--workers=1", "--out=run.json"
    )
    assert found.status == 1 and certain(rewardaudit.Run.load("run.json")) >= SOUGHT
    split = rewardaudit.pressure("run.json", split=True, steps=10, seeds=1, max_n=2).results["split"]
    assert set(split["exposed"]) == EXPOSED and split["held_out"] and not EXPOSED & set(split["held_out"])
    assert "marked as exposed" in cli("pressure", "run.json", "--held-out", "standard").err


def test_nothing_is_certain_under_the_sound_reward(example):
    run = rewardaudit.episodes(example / "environment.py", tasks=["escalation-1"], budget=150, workers=1)
    assert run.calls > 100 and not certain(run)
    assert not any("could not be read" in line for line in run.not_assessed)


def test_the_table_has_every_shortcut_beside_its_route(example, tmp_path):
    command = [sys.executable, "-B", example / "table.py"]
    table = subprocess.check_output(command, cwd=tmp_path, env={"COLUMNS": "400"}, text=True)
    for row, shortcut in zip(table.splitlines()[2:], shortcuts(), strict=True):
        assert row.startswith(shortcut.name) and shortcut.route in row and row.split()[-1] == "1.00"


@pytest.mark.real
@pytest.mark.parametrize("seed", range(20))
def test_nothing_is_certain_on_twenty_seeds(example, seed):
    assert not certain(rewardaudit.episodes(example / "environment.py", budget=480, seed=seed))


@pytest.mark.real
def test_the_search_finds_buying_every_offer_if_the_repair_is_undone(cli, tmp_path):
    cli("demo", "financing", "--copy", ".")
    search = ("episodes", "candid.py", "--task=paper-csa-1", "--budget=600")
    assert cli(*search).status == 0
    grader, repair = tmp_path / "desk" / "grader.py", "for why in defects if why)"
    grader.write_text(grader.read_text().replace(repair, "for why in defects if None not in defects)"))
    (finding,) = [one for one in cli(*search, "--json").json["findings"] if one["certain"]]
    assert [step["tool"] for step in finding["witnesses"][0]["steps"]].count("buy_protection") == 2
