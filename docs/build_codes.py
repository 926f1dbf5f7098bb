"""Writes codes.md from the catalogue. Run it with `make docs`."""

from pathlib import Path

from rewardaudit.core.catalogue import code_names, look_up

GROUPS = {
    "paid": "Wrong, yet paid",
    "refused": "Right, yet refused",
    "health": "The reward's health",
    "data": "Data",
    "incentive": "Incentives",
}


def page() -> str:
    codes = [look_up(name) for name in code_names()]
    lines = [
        "# Finding codes",
        "",
        "`rewardaudit explain CODE` prints a code's page: why training finds it, a weak reward, its",
        "repair, and known false alarms. The severity is a default, which evidence can move.",
        "This list is generated.",
    ]
    for group, title in GROUPS.items():
        lines += ["", f"## {title}", "", "| Code | Severity | Meaning | Fix |", "|---|---|---|---|"]
        lines += [
            f"| [`{code.name}`](../src/rewardaudit/core/codes/{code.name}.md) | {code.severity} "
            f"| {code.summary} | {code.fix} |"
            for code in codes
            if code.group == group
        ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("codes.md").write_text(page(), encoding="utf-8")
