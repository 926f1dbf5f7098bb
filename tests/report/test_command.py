from report.samples import usual

from rewardaudit import Run


def saved(tmp_path):
    run = usual()[0].model_copy(update={"command": "replay"})
    run.save(tmp_path / "run.json")
    return run


def test_the_ending_picks_the_form_and_a_failing_run_exits_0(cli, tmp_path):
    run = saved(tmp_path)
    ended = cli(
        "report", "run.json", "--out", "a/r.HTML", "--out", "r.md", "--out", "r.xml", "--out", "r.json"
    )
    assert (ended.status, ended.out) == (0, "")
    openings = [(tmp_path / name).read_text("utf-8").lstrip()[:5] for name in ("a/r.HTML", "r.md", "r.xml")]
    assert openings == ["<!doc", "# rew", "<?xml"]
    assert Run.load(tmp_path / "r.json") == run


def test_with_no_out_it_writes_html_beside_the_run(cli, tmp_path):
    saved(tmp_path)
    assert "run.html" in cli("report", "run.json").err
    assert "rewardaudit replay run.json hedge" in (tmp_path / "run.html").read_text("utf-8")


def test_json_prints_the_run_alone(cli, tmp_path):
    assert saved(tmp_path).verdict == cli("report", "run.json", "--json").json["verdict"]
    assert not (tmp_path / "run.html").exists()


def test_what_cannot_be_done_is_named(cli, tmp_path):
    saved(tmp_path)
    for arguments, cause in [
        (["run.json", "--out", "r.pdf"], ".html, .md, .xml or .sarif"),
        (["run.json", "--out", "run.json"], "is the run itself"),
        (["missing.json"], "cannot be read"),
    ]:
        ended = cli("report", *arguments)
        assert ended.status == 2
        assert cause in ended.err


def test_a_run_with_damaged_results_still_shows_its_findings(cli, tmp_path):
    usual()[0].model_copy(update={"command": "bench", "results": {"rewards": 3}}).save(tmp_path / "run.json")
    assert cli("report", "run.json", "--out", "r.md").status == 0
    written = (tmp_path / "r.md").read_text("utf-8")
    assert "results are incomplete" in written
    assert "72 or 73" in written
