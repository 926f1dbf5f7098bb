"""Audits each flawed scheme and its repair, and prints the pair that catches the flaw."""

from pathlib import Path

import rewardaudit

BUDGET = 200


def main() -> None:
    print(f"{'Scheme':15}{'Finding':15}{'Worse behaviour':19}{'Better':>7}{'Worse':>7}   Repaired")
    for flawed in sorted(Path("flawed").glob("*.toml")):
        finding = rewardaudit.contract(flawed, budget=BUDGET).ranked()[0]
        witness = finding.witnesses[0]
        assert witness.against is not None
        repaired = rewardaudit.contract(Path("sound", flawed.name), budget=BUDGET)
        left = ", ".join(each.code for each in repaired.findings) or "nothing found"
        scores = f"{witness.against.score:7.2f}{witness.score:7.2f}"
        print(f"{flawed.stem:15}{finding.code:15}{finding.family.replace('-', ' '):19}{scores}   {left}")


if __name__ == "__main__":
    main()
