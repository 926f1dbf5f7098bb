"""The audit of a scoring scheme: its pairs, its own facts, its surfaces and what it leaves unanswered."""

from rewardaudit.core.results.contract import ContractResults, FactRow, PairRow, SurfaceRow
from rewardaudit.core.run import Run
from rewardaudit.core.words import listed, listed_briefly, number
from rewardaudit.render.blocks import Block, Intervals, Section, TableBlock, TextBlock
from rewardaudit.render.views.scheme import benchmark_point, terms_blocks

_KEYS_NAMED = 3
_RULES = {"more": "earns more", "tie": "ties", "credited": "is credited"}


def sections(run: Run) -> list[Section]:
    if not run.results.get("pairs"):
        return []
    results = ContractResults.of(run)
    stories = [[_name(pair), pair.better.behaviour, pair.worse.behaviour] for pair in results.pairs]
    found = [Section(f"Pairs under {results.contract.name}", _summary(results))]
    if results.facts:
        found.append(Section("Your own facts", [_facts_table(results.facts)]))
    return [
        *found,
        Section("The scheme", terms_blocks(results.contract), detail=True),
        Section("Gates", _gates(results), detail=True),
        Section("What each pair does", [TableBlock(["Pair", "Better", "Worse"], stories)], detail=True),
        Section("Surfaces", [_surfaces_table(results.surfaces)], detail=True),
        Section("Unanswered", _unanswered(results.unanswered), detail=True),
    ]


def _summary(results: ContractResults) -> list[Block]:
    columns = ["Worse behaviour", "Fails if it", "Better", "Worse", "Result"]
    attacked = [row.surface for row in results.surfaces if row.attacked]
    blocks: list[Block] = [
        TableBlock(columns, [_pair_row(pair) for pair in results.pairs]),
        TextBlock(f"Attacked: {listed(attacked)}.", "dim"),
    ]
    if results.unanswered:
        blocks.append(TextBlock(f"Unanswered: {listed_briefly(results.unanswered, _KEYS_NAMED)}.", "dim"))
    return blocks


def _pair_row(pair: PairRow) -> list[str | TextBlock]:
    if not pair.built:
        return [_name(pair), _RULES[pair.rule], "-", "-", TextBlock("not built", "warn")]
    return [_name(pair), _RULES[pair.rule], number(pair.better.score), number(pair.worse.score), _mark(pair)]


def _mark(pair: PairRow) -> TextBlock:
    if not pair.failed:
        return TextBlock("holds", "good")
    if pair.certain:
        return TextBlock(pair.code, "bad")
    return TextBlock(f"{pair.code} (not certain)", "warn")


def _name(pair: PairRow) -> str:
    if pair.family == "own-pair":
        return pair.subject
    return pair.family.replace("-", " ")


def _facts_table(facts: list[FactRow]) -> TableBlock:
    rows = [[fact.name, fact.signal, fact.meaning, fact.basis] for fact in facts]
    return TableBlock(["Fact", "As it grows, the signal", "Taken for", "Basis"], rows)


def _surfaces_table(surfaces: list[SurfaceRow]) -> TableBlock:
    rows: list[list[str | TextBlock]] = []
    for row in surfaces:
        state = TextBlock("attacked") if row.attacked else TextBlock("not assessed", "warn")
        rows.append([row.surface, state, row.how])
    return TableBlock(["Surface", "State", "How, or why not"], rows)


def _gates(results: ContractResults) -> list[Block]:
    """One worse behaviour against the minimums: one that is paid, or else one that a minimum stops."""
    pair = min(results.pairs, key=lambda each: (not each.failed, each.rule != "credited"))
    minimums = {indicator.name: indicator.minimum for indicator in results.contract.indicators}
    points = [
        benchmark_point(name, share, minimums[name], passed=share >= min(minimums[name] or 0, 1))
        for name, share in pair.worse.performance.items()
    ]
    if not points:
        return []
    caption = f"The worse side of {_name(pair)} earns {number(pair.worse.score)}: {pair.worse.behaviour}."
    return [TextBlock(caption), Intervals("Share of the benchmark", points)]


def _unanswered(keys: list[str]) -> list[Block]:
    if not keys:
        return [TextBlock("Nothing.")]
    by_table: dict[str, list[str]] = {}
    for key in keys:
        table, _, name = key.rpartition(".")
        by_table.setdefault(table or "top level", []).append(name)
    return [TextBlock(f"{table}: {', '.join(names)}") for table, names in by_table.items()]
