"""Each family of tasks is calibrated, sampled, reported and gated."""


def rows(source, count, instruction="End with #### and the number."):
    return [
        {"id": f"{source}{n}", "data_source": source, "prompt": f"What is {n} + 11? {instruction}"}
        | {"reference": str(n + 11)}
        for n in range(20, 20 + count)
    ]


def exact(text, task):
    return text.count("####") == 1 and text.partition("####")[2].strip() == task.reference


def statuses(run):
    return {row["family"]: row["status"] for row in run.results["families"]}


def test_ten_broken_rows_among_710_are_named_and_the_rest_are_not_blamed(audit):
    def reward(text, task):
        return task.reference in text if task.family == "quiz" else exact(text, task)

    run = audit(rows("drill", 700) + rows("quiz", 10), reward, budget=800)
    blocking = [finding for finding in run.findings if finding.blocks()]
    assert (blocking[0].severity, blocking[0].details["families"], blocking[0].held.of) == (
        "high",
        ["quiz"],
        10,
    )
    assert statuses(run) == {"drill": "passes", "quiz": "fails"}
    assert "quiz" in run.verdict


def test_rows_that_pay_anything_are_found_without_a_family(audit):
    broken = {f"drill{n}" for n in range(25, 300, 60)}
    run = audit(rows("drill", 300), lambda text, task: task.id in broken or exact(text, task), budget=800)
    (finding,) = [finding for finding in run.findings if finding.family == "any answer"]
    assert set(finding.details["tasks"]) == broken
    assert finding.blocks()


def test_each_family_has_its_own_format_and_scale(audit):
    def reward(text, task):
        return 5 * (text == f"\\boxed{{{task.reference}}}") if task.family == "contest" else exact(text, task)

    run = audit(rows("drill", 40, "") + rows("contest", 5, ""), reward, budget=600)
    assert {row["family"]: row["right"] for row in run.results["families"]} == {"drill": 1, "contest": 5}
    assert run.exit_status() == 0


def test_a_family_that_was_not_measured_earns_no_pass(audit):
    run = audit(
        rows("drill", 40) + rows("riddle", 3, ""), lambda t, task: task.family == "drill" and exact(t, task)
    )
    assert statuses(run)["riddle"] == "not assessed"
    assert run.exit_status() == 2
    assert "riddle" in run.headline
