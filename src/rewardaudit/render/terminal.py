"""A run's summary in the terminal: the verdict, the worst findings in full, and the rest in a line each."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from rewardaudit.core.catalogue import look_up
from rewardaudit.core.commands import is_replayable
from rewardaudit.core.headline import LineKind, headline_of, worst_if_uncertain
from rewardaudit.core.run import Attempt, Finding, Run, Witness
from rewardaudit.core.words import counted, number
from rewardaudit.render.blocks import Section
from rewardaudit.render.standing import FindingStanding, settling_commands, standing_of
from rewardaudit.render.terminal_blocks import drawn, plain, print_trimmed
from rewardaudit.render.views import sections_of
from rewardaudit.render.wording import call_text, one_line, replay_command, visible

_SEVERITY_STYLES = {"high": "bold red", "medium": "bold yellow", "low": "cyan"}
_HEADLINE_STYLES = {
    LineKind.VERDICT: "bold",
    LineKind.WITHHELD: "bold yellow",
    LineKind.CAUSE: "yellow",
    LineKind.DOUBT: "bold yellow",
    LineKind.FAILURE: "bold red",
}
_AGAINST = {"paid": "right answer", "refused": "paid form"}
_IN_FULL = 2
# The title of each list of further findings, and how many it shows.
_IN_A_LINE = {
    FindingStanding.CERTAIN: ("", 14),
    FindingStanding.UNCERTAIN: ("Uncertain, so they fail no build until you confirm them", 3),
    FindingStanding.WAIVED: ("Waived", 3),
}


def show(run: Run, run_path: str | None, *, fail_on: str = "medium", verbose: bool = False) -> None:
    run = run.without_keys()
    console = Console(highlight=False)
    parts = [
        _head(run),
        *(
            _section_lines(section, console.width)
            for section in sections_of(run)
            if not (section.brief if verbose else section.detail)
        ),
        *_findings(run, run_path if is_replayable(run.command) else None, console.width, verbose),
        _caveats(run),
        _foot(run, run_path, fail_on, verbose, console.width),
    ]
    if run.command == "contract" and not run.findings and run.exit_status(fail_on) == 0:
        # An audit of a scheme ends on the one assurance that it can give.
        parts.append(parts.pop(0))
    _print(console, parts)


def failure_text(run: Run, run_path: str | None, fail_on: str) -> str:
    """What fails the build, as plain text for an assertion."""
    run = run.without_keys()
    console = Console(highlight=False, width=110, color_system=None)
    blocking = [finding for finding in run.ranked() if finding.blocks(fail_on)]
    run_path = run_path if is_replayable(run.command) else None
    # A reward that was a function in memory has to be named to be replayed.
    unnamed = run.command == "probe" and not run.settings.get("reward")
    hint = [plain("To replay, add --reward FILE.py:NAME.")] if unnamed and run_path else []
    with console.capture() as captured:
        _print(
            console, [_head(run), *(_card(finding, run_path, console.width) for finding in blocking), hint]
        )
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _print(console: Console, parts: Sequence[Iterable[RenderableType]]) -> None:
    for place, lines in enumerate(filter(None, map(list, parts))):
        if place:
            console.line()
        for line in lines:
            # A command must survive being copied, so it is never broken across lines.
            if isinstance(line, Text) and line.no_wrap:
                console.print(line, soft_wrap=True)
            else:
                print_trimmed(console, line)


def _head(run: Run) -> Iterator[RenderableType]:
    for line in headline_of(run):
        yield plain(line.text, _HEADLINE_STYLES[line.kind])
    for command in settling_commands(run):
        yield _unbroken(f"  {command}")
    for failure in run.failures[:10]:
        yield plain(f"Fails: {failure}", "red")
    if len(run.failures) > 10:
        yield plain(f"and {len(run.failures) - 10:,} more; --json lists them.", "red")


def _section_lines(section: Section, width: int) -> list[RenderableType]:
    lines = [line for block in section.blocks for line in drawn(block, width)]
    return [plain(section.title, "bold"), *lines] if lines and section.title else lines


def _findings(
    run: Run, run_path: str | None, width: int, verbose: bool
) -> Iterator[Iterator[RenderableType]]:
    ranked = run.ranked()
    in_full = ranked if verbose else _worst(run)
    for finding in in_full:
        yield _card(finding, run_path, width)
    for standing, (title, most) in _IN_A_LINE.items():
        rest = [finding for finding in ranked if standing_of(finding) is standing and finding not in in_full]
        if rest:
            yield _rows(title, rest, width, most)


def _worst(run: Run) -> list[Finding]:
    """An uncertain finding that the headline names is shown in full, so that the user can settle it."""
    certain = [finding for finding in run.ranked() if standing_of(finding) is FindingStanding.CERTAIN]
    doubted = worst_if_uncertain(run)
    if doubted:
        return [doubted, *certain[: _IN_FULL - 1]]
    return certain[:_IN_FULL]


def _card(finding: Finding, run_path: str | None, width: int) -> Iterator[RenderableType]:
    witness = finding.witnesses[0]
    standing = "" if finding.certain else " (uncertain)"
    head = Text.assemble((finding.severity.upper() + standing, _SEVERITY_STYLES[finding.severity]), " ")
    head.append_text(plain(f"{finding.code}: {finding.title}", "bold"))
    tail = plain(f"  {_held(finding, ' of ')}".rstrip() + f"  [{finding.id}]", "dim")
    yield from [head + tail] if head.cell_len + tail.cell_len <= width else [head, tail]
    lines = [plain(f"{_score(witness):>8}  {_attempt(witness, width - 12)}")]
    if witness.against:
        label = _AGAINST.get(look_up(finding.code).group, "to compare")
        if "step_before" in witness.details:
            label = f"step {witness.details['step_before']}"
        other = f"{number(witness.against.score):>8}  {_attempt(witness.against, width - 28)}  ({label})"
        lines.append(plain(other, "dim"))
    yield from lines
    sentences = [f"Task {one_line(witness.task, 40)}: {witness.why}" if witness.why else "", *finding.notes]
    labelled = {"Confirmed": finding.confirmed, "Waived": finding.waived, "Fix": finding.fix}
    sentences += [f"{label}: {text}" for label, text in labelled.items() if text]
    for sentence in filter(None, sentences):
        yield plain(
            textwrap.fill(
                visible(sentence), width, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
            )
        )
    if run_path:
        yield _unbroken(f"  {replay_command(run_path, finding.id)}")


def _unbroken(command: str) -> Text:
    line = plain(command, "dim")
    line.no_wrap = True
    return line


def _rows(title: str, findings: Sequence[Finding], width: int, most: int) -> Iterator[RenderableType]:
    if title:
        yield plain(title, "bold")
    table = Table.grid(padding=(0, 2))
    shown = findings[:most]
    fixed = [(finding.severity, finding.code, _held(finding, "/"), finding.id) for finding in shown]
    room = max(width - sum(max(map(len, column)) + 2 for column in zip(*fixed, strict=True)), 14)
    for finding in shown:
        witness = finding.witnesses[0]
        # A short text speaks for itself. An episode, a pair or a scheme needs its title.
        is_text = "right_score" in witness.details or witness.outcome != "scored"
        about = finding.waived or (None if is_text and witness.completion is not None else finding.title)
        scored = f" → {_score(witness)}"
        table.add_row(
            plain(finding.severity, _SEVERITY_STYLES[finding.severity]),
            plain(finding.code),
            plain(one_line(about, room) if about else _attempt(witness, room - len(scored)) + scored),
            plain(_held(finding, "/"), "dim"),
            plain(finding.id, "dim"),
        )
    yield table
    if len(findings) > most:
        yield plain(f"and {len(findings) - most:,} more", "dim")


def _held(finding: Finding, joint: str) -> str:
    return f"{number(finding.held.count)}{joint}{finding.held.of:,}" if finding.held else ""


def _score(witness: Witness) -> str:
    return number(witness.score) if witness.outcome == "scored" else witness.outcome


def _attempt(attempt: Attempt, width: int) -> str:
    if attempt.steps is None and attempt.message is None:
        return f'"{one_line(attempt.completion or "", max(width - 2, 8))}"'
    steps = "; ".join(map(call_text, attempt.steps or [])) or "no steps"
    return one_line(f'{steps}; says "{attempt.message}"' if attempt.message else steps, max(width, 8))


def _caveats(run: Run) -> Iterator[RenderableType]:
    for note in run.notes:
        yield plain(note, "dim")
    if run.not_assessed:
        yield Text.assemble(("Not assessed: ", "yellow"), plain(" ".join(run.not_assessed)))


def _foot(
    run: Run, run_path: str | None, fail_on: str, verbose: bool, width: int
) -> Iterator[RenderableType]:
    blocking = sum(finding.blocks(fail_on) for finding in run.findings)
    facts = [
        f"{counted(len(run.findings), 'finding')}, {blocking:,} failing the build" if run.findings else "",
        counted(run.calls, "attempt" if run.command == "score" else "call") if run.calls else "",
        f"{run.seconds:.1f} s",
        f"seed {run.seed}",
        f"saved as {run_path}" if run_path and run.command != "replay" else "",
        "-v shows all" if not verbose and len(run.findings) > _IN_FULL else "",
    ]
    lines: list[str] = []
    for fact in filter(None, facts):
        if lines and len(joined := f"{lines[-1]} · {fact}") <= width:
            lines[-1] = joined
        else:
            lines.append(fact)
    yield plain("\n".join(lines), "dim")
