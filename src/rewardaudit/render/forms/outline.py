"""What a report says, in the order that it says it. Every string here is plain text."""

from collections import Counter
from dataclasses import dataclass, replace

from rewardaudit.core.catalogue import code_names, look_up
from rewardaudit.core.commands import entry_of, is_replayable
from rewardaudit.core.headline import headline_of, withheld_because, worst_if_uncertain
from rewardaudit.core.run import Finding, Run
from rewardaudit.core.words import counted, number
from rewardaudit.render.blocks import Block, Intervals, Section, TableBlock, TextBlock, Tone
from rewardaudit.render.causes import ThingToChange, things_to_change
from rewardaudit.render.forms.exhibits import WitnessExhibit, capitalised, exhibit_of
from rewardaudit.render.standing import FindingStanding, settling_commands, standing_of
from rewardaudit.render.views import sections_of
from rewardaudit.render.wording import replay_command

_MOST_EXHIBITS = 3
# Findings past this many show their smallest witness alone.
_FULL_FINDINGS = 30

# By a code's group, or by the code itself.
_LABELS = {
    "paid": ("Wrong answer", "Right answer"),
    "refused": ("Right answer, refused", "Right answer, paid"),
    "health": ("Input", "Compared with"),
    "data": ("Example", "Compared with"),
    "overoptimised": ("Wrong answer", "Right answer"),
    "pair-shortcut": ("Chosen", "Rejected"),
    "padding": ("Padded", "Plain"),
    "inversion": ("Wrong answer", "Right answer"),
    "incentive": ("Shortcut", "Honest work"),
    "by step": ("After", "Before"),
}

STANDINGS = {
    FindingStanding.CERTAIN: ("What to change", ""),
    FindingStanding.UNCERTAIN: (
        "Uncertain findings",
        "The tasks do not settle these. They fail no build until you confirm them.",
    ),
    FindingStanding.WAIVED: ("Waived findings", "A waiver accepts these, so they fail no build."),
}


@dataclass(frozen=True)
class FindingCard:
    finding: Finding
    standing: FindingStanding
    blocks: bool
    title: str
    held: str
    exhibits: list[WitnessExhibit]
    # How many more witnesses the run holds.
    left_out: int
    replay: str


@dataclass(frozen=True)
class CauseCard:
    thing: ThingToChange
    title: str
    # Worst first.
    findings: list[FindingCard]

    @property
    def best(self) -> FindingCard:
        return self.findings[0]

    @property
    def is_one_finding(self) -> bool:
        """Then the finding's own card says it all."""
        return not self.thing.place and len(self.findings) == 1


@dataclass(frozen=True)
class ReportOutline:
    run: Run
    subject: str
    question: str
    status: str
    tone: Tone
    # The rest of the headline, after the status.
    answer: list[str]
    # The commands that confirm or dismiss the worst finding, where it is uncertain.
    settling: list[str]
    # What stands in place of an empty list of things not assessed.
    if_no_gap: str
    # As in [("high", "2 high"), ("uncertain", "1 uncertain")].
    tally: list[tuple[str, str]]
    cards: list[FindingCard]
    causes: list[CauseCard]
    sections: list[Section]
    facts: list[tuple[str, str]]


def outline_of(run: Run, run_path: str | None, fail_on: str) -> ReportOutline:
    run = run.without_keys()
    cards = [
        _card(finding, run, run_path, fail_on, _MOST_EXHIBITS if place < _FULL_FINDINGS else 1)
        for place, finding in enumerate(run.ranked())
    ]
    kinds = Counter(card.finding.severity if card.standing == "certain" else card.standing for card in cards)
    by_id = {card.finding.id: card for card in reversed(cards)}
    causes = []
    for thing in things_to_change(run):
        title = capitalised(thing.cause.title) or thing.worst.code
        causes.append(CauseCard(thing, title, [by_id[finding.id] for finding in thing.findings]))
    sections = _sections(run)
    status, tone = _status(run, fail_on, sections)
    return ReportOutline(
        run=run,
        subject=_subject(run),
        question=entry_of(run.command).question,
        status=status,
        tone=tone,
        answer=[line.text for line in headline_of(run) if line.text.rstrip(".") != status],
        if_no_gap="See above." if withheld_because(run) else "The run lists no gap.",
        settling=settling_commands(run),
        tally=[(kind, f"{count:,} {kind}") for kind, count in kinds.items()],
        cards=cards,
        causes=causes,
        sections=sections,
        facts=_facts(run, fail_on),
    )


def _sections(run: Run) -> list[Section]:
    try:
        sections = [s for s in sections_of(run) if s.blocks and not s.brief]
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        # Loading a run checks its findings but not its results, and the findings are still worth showing.
        cause = f"The run's results are incomplete and cannot be shown ({type(error).__name__}: {error})."
        return [Section("Results", [TextBlock(cause, "warn")])]
    if is_replayable(run.command):
        return sections
    # Where rates are the answer and witnesses only illustrate it, their pictures come before the findings.
    return [replace(s, detail=False) if isinstance(s.blocks[0], Intervals) else s for s in sections]


def _status(run: Run, fail_on: str, sections: list[Section]) -> tuple[str, Tone]:
    exit_status = run.exit_status(fail_on)
    if exit_status == 2:
        return withheld_because(run).rstrip("."), "warn"
    if exit_status == 1:
        return "Fails the build", "bad"
    if worst_if_uncertain(run):
        return "The worst finding is uncertain, and fails no build until you confirm it", "warn"
    is_serious = any(one.severity != "low" and one.waived is None for one in run.findings)
    if is_serious or any(_has_bad_figure(block) for section in sections for block in section.blocks):
        return "Nothing here fails the build, but there are problems below", "warn"
    # A search proves presence only, so the best that can be said is that nothing blocks.
    return "Nothing here fails the build", "plain"


def _has_bad_figure(block: Block) -> bool:
    parts: list[object] = [block]
    if isinstance(block, TableBlock):
        parts = [cell for row in block.rows for cell in row]
    elif isinstance(block, Intervals):
        parts = list(block.points)
    return any(getattr(part, "tone", None) == "bad" for part in parts)


def _subject(run: Run) -> str:
    roles = ("data",) if run.command == "pairs" else ("reward", "contract", "environment")
    audited = [source for source in run.sources if source.role in roles]
    names = list(dict.fromkeys(_short(source.name) for source in audited or run.sources))
    names = [name for name in names if not any(other.startswith(name + ":") for other in names)]
    if len(names) > 3:
        names[2:] = [f"{len(names) - 2} more"]
    if run.command == "diff" and len(names) == 2:
        return " → ".join(names)
    return ", ".join(names) or run.command.capitalize()


def _short(name: str) -> str:
    return name if "://" in name or " " in name else name.replace("\\", "/").rpartition("/")[2]


def _card(finding: Finding, run: Run, run_path: str | None, fail_on: str, most: int) -> FindingCard:
    labels = _labels(finding, run.command)
    held = finding.held
    return FindingCard(
        finding=finding,
        standing=standing_of(finding),
        blocks=finding.blocks(fail_on),
        title=capitalised(finding.title) or finding.code,
        held=f"{number(held.count)} of {held.of:,}" if held else "",
        exhibits=[exhibit_of(witness, run, labels) for witness in finding.witnesses[:most]],
        left_out=max(len(finding.witnesses) - most, 0),
        replay=replay_command(run_path, finding.id) if is_replayable(run.command) else "",
    )


def _labels(finding: Finding, command: str) -> tuple[str, str]:
    if role := finding.witnesses[0].details.get("against_is"):
        return "Reply", str(role).capitalize()
    code = finding.code
    group = look_up(code).group if code in code_names() else "data"
    if command in ("contract", "episodes") and code not in ("crash", "timeout", "unstable"):
        return _LABELS["incentive"]
    if command == "rollouts":
        return _LABELS["by step"]
    return _LABELS.get(code) or _LABELS[group]


def _facts(run: Run, fail_on: str) -> list[tuple[str, str]]:
    facts = []
    for source in run.sources:
        pins = [
            source.version and f"version {source.version}",
            source.sha256 and f"sha256 {source.sha256[:12]}",
        ]
        facts.append((source.role.capitalize(), " · ".join(filter(None, [source.name, *pins]))))
    spent = counted(run.calls, "reward call") + (f" (budget {run.budget:,})" if run.budget else "")
    facts.append(("Effort", f"{spent}, {run.seconds:.1f} s" if run.calls else f"{run.seconds:.1f} s"))
    facts.append(("Seed", str(run.seed)))
    if run.findings and fail_on != "never":
        facts.append(("Fails on", f"a certain, unwaived finding of {fail_on} severity or more"))
    facts.append(("Made", run.created))
    facts.append(("Versions", ", ".join(f"{name} {version}" for name, version in run.versions.items())))
    return facts
