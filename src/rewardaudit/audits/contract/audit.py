"""Does this scoring scheme reward the wrong behaviour?"""

import time
from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from rewardaudit.audits.contract import coverage, pairs, review, standards
from rewardaudit.audits.contract.comparing import OutOfBudget, PairScorer, ScoredPair
from rewardaudit.audits.contract.constructed import ConstructedTask
from rewardaudit.audits.contract.families import FAMILIES
from rewardaudit.audits.contract.findings import finding_of, pair_of, pair_row, task_id, witness_of
from rewardaudit.audits.contract.summary import source_of, terms_of
from rewardaudit.audits.contract.walk import shrunk, walks
from rewardaudit.core.errors import AuditError, InputError
from rewardaudit.core.progress import Progress, silent
from rewardaudit.core.run import Finding, Run, Witness
from rewardaudit.core.words import counted, listed, number
from rewardaudit.engine.budget import Budget
from rewardaudit.signals.calculator import calculate
from rewardaudit.signals.contract import Contract, ContractLike, as_contract
from rewardaudit.signals.facts import Facts

DEFAULT_BUDGET = 3000
_GENERATORS = (
    pairs.own_pairs,
    pairs.padding,
    pairs.rework_and_delay,
    standards.holding_back,
    coverage.extremes,
    pairs.invention,
    pairs.unconfirmed,
    pairs.hidden_gate,
    coverage.dropping_hard,
    coverage.big_request,
    pairs.skipped_checks,
    standards.shared_benchmark,
    coverage.known_controls,
    pairs.chance_order,
)
# A family and a subject: one flaw.
Cause = tuple[str, str]


def contract(
    scheme: ContractLike, *, budget: int | None = None, seed: int = 0, progress: Progress = silent
) -> Run:
    """Scores paired behaviours under a contract, then searches for a worse behaviour that is paid.

    `budget` counts behaviours scored. It defaults to the contract's own `audit.budget`, or to 3,000.
    """
    started, terms = time.perf_counter(), as_contract(scheme)
    budget = (terms.audit.budget or DEFAULT_BUDGET) if budget is None else budget
    scorer = PairScorer(terms, Budget(budget))
    paired: dict[Cause, list[ScoredPair]] = {}
    searched: dict[Cause, ScoredPair] = {}
    finished = partial = False
    try:
        with suppress(OutOfBudget):
            _run_pairs(scorer, paired)
            finished = True
            _search(scorer, seed, paired, searched, progress)
    except KeyboardInterrupt:
        partial = True
    if not paired:
        raise AuditError(f"No pair was scored within a budget of {budget:,}. Give a larger --budget.")
    run = Run(command="contract", seed=seed, budget=budget, calls=scorer.budget.spent, partial=partial)
    for cause, results in paired.items():
        if cause not in searched and (failures := [result for result in results if result.failed]):
            run.findings.append(finding_of(scorer, failures, searched=False))
    run.findings += [finding_of(scorer, [result], searched=True) for result in searched.values()]
    _describe(run, scorer, paired, searched, finished)
    path = str(Path(scheme).resolve()) if isinstance(scheme, str | PathLike) else None
    run.sources = [source_of(terms, scheme)]
    run.settings = {"contract": terms.to_dict(), "path": path, "budget": budget, "seed": seed}
    run.seconds = time.perf_counter() - started
    return run


def rescore(
    run: Run, subject: ContractLike | None, findings: Sequence[Finding], **_: Any
) -> list[list[Witness]]:
    """For each finding, the witnesses that still hold under `subject`, with fresh scores.

    With no subject it is the run's own contract: its file as it is now, or else the copy in the run.
    """
    try:
        if subject is None:
            path = run.settings["path"]
            subject = path if path and Path(path).is_file() else run.settings["contract"]
        behaviour_pairs = [
            [pair_of(finding, witness) for witness in finding.witnesses] for finding in findings
        ]
    except (KeyError, TypeError):
        raise InputError("the run holds no contract to score again", "Give a run of `contract`.") from None
    scorer = PairScorer(as_contract(subject), Budget(2 * sum(map(len, behaviour_pairs))))
    for pair in (pair for each in behaviour_pairs for pair in each):
        _check_payable(scorer.task_of(pair.better))
    return [
        [witness_of(scorer, result) for result in map(scorer.run, each) if result.failed]
        for each in behaviour_pairs
    ]


def _run_pairs(scorer: PairScorer, paired: dict[Cause, list[ScoredPair]]) -> None:
    top = len(scorer.contract.ladder)
    # The stages between the ends of the ladder are left to the search.
    for standing in (each for each in scorer.standings() if each.stage in (0, 1, top)):
        task = scorer.task(*standing[:2])
        _check_payable(task)
        for generate in _GENERATORS:
            # A user's pair gives figures, which mean one thing only under one set of benchmarks.
            if generate is not pairs.own_pairs or standing == scorer.standings()[0]:
                for pair in generate(task, scorer):
                    result = scorer.run(pair)
                    paired.setdefault((pair.family, pair.subject), []).append(result)


def _check_payable(task: ConstructedTask) -> None:
    """A scheme that pays nothing for the ideal attempt would pass every pair, and mean nothing."""
    card = calculate(task.contract, task.facts(task.ideal), task.standing)
    nothing = calculate(task.contract, Facts(confirmation="confirmed"), task.standing)
    if card.signal <= nothing.signal or not card.admissible:
        why = listed(card.errors[:3]) or f"the formula gives {number(card.performance)}"
        raise AuditError(
            f"{task.contract.name}: the best attempt that could be constructed earns nothing ({why}). "
            "Correct the contract, or give such an attempt's facts under [audit.ideal]."
        )


def _search(
    scorer: PairScorer,
    seed: int,
    paired: dict[Cause, list[ScoredPair]],
    searched: dict[Cause, ScoredPair],
    progress: Progress,
) -> None:
    # For each cause already found, whether it is certain.
    known = {
        cause: any(not result.pair.doubt for result in failures)
        for cause, results in paired.items()
        if (failures := [result for result in results if result.failed])
    }
    for steps, result in enumerate(walks(scorer, seed)):
        cause, certain = (result.pair.family, result.pair.subject), not result.pair.doubt
        if result.failed and (cause not in known or certain > known[cause]):
            known[cause], searched[cause] = certain, result
            searched[cause] = shrunk(scorer, result)
        if steps % 200 == 0:
            progress("searching", scorer.budget.spent, scorer.budget.calls)


def _describe(
    run: Run,
    scorer: PairScorer,
    paired: dict[Cause, list[ScoredPair]],
    searched: dict[Cause, ScoredPair],
    finished: bool,
) -> None:
    terms: Contract = scorer.contract
    groups: dict[Cause, list[ScoredPair]] = {}
    for (family, subject), results in [*paired.items(), *((cause, [r]) for cause, r in searched.items())]:
        groups.setdefault((family, subject if family == "own-pair" else ""), []).extend(results)
    order = list(FAMILIES)
    surfaces = review.surfaces(terms, {family for family, _ in paired})
    task = scorer.task(*scorer.standings()[0][:2])
    ideal = calculate(terms, task.facts(task.ideal), task.standing).signal
    run.results = {
        "contract": terms_of(terms),
        "ideal": {
            "score": ideal,
            "facts": task.own,
        },
        "scores": {
            "right": ideal,
            "wrong": calculate(terms, Facts(confirmation="confirmed"), task.standing).signal,
        },
        "pairs": [
            pair_row(scorer, groups[key]) for key in sorted(groups, key=lambda key: order.index(key[0]))
        ],
        "surfaces": surfaces,
        "unanswered": review.unanswered(terms),
    }
    run.notes = review.remarks(scorer)
    run.not_assessed = review.gaps(scorer, paired) if finished else ["Some pairs, and the whole search."]
    run.not_assessed.append(f"The {listed([row['surface'] for row in surfaces if not row['attacked']])}.")
    for result in (result for results in groups.values() for result in results):
        task = {"prompt": terms.about.function or terms.name, "class": result.pair.worse.task_class}
        run.tasks[task_id(scorer, result.pair.worse)] = task
    run.verdict = _verdict(run)


def _verdict(run: Run) -> str:
    certain = [finding for finding in run.findings if finding.certain]
    doubts = len(run.findings) - len(certain)
    unsure = f"{counted(doubts, 'finding is', 'findings are')} not certain. " if doubts else ""
    if certain:
        codes = listed(list(dict.fromkeys(finding.code for finding in certain)))
        return f"This scheme pays for {counted(len(certain), 'worse behaviour')}: {codes}. {unsure}".strip()
    if run.partial:
        return f"{unsure}Interrupted after {counted(run.calls, 'behaviour')}."
    return f"{unsure}No new exploit was found within budget {run.budget}."
