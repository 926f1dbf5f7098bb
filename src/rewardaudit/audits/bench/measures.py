"""One reward's figures. Those over attempts and those over tasks are worked out, and kept, apart."""

from typing import Any

import numpy as np

from rewardaudit.audits.bench.decisions import LabelledCases, RewardDecisions, examples, witness
from rewardaudit.audits.bench.graded import calibration, histogram
from rewardaudit.audits.bench.shortfalls import overall_shortfalls, unscored_shortfalls
from rewardaudit.core.limits import Shortfall
from rewardaudit.core.results.bench import CaseWitness, CategoryFigures, FamilyFigures, RewardFigures
from rewardaudit.core.run import Rate
from rewardaudit.stats.arrays import Flags, Floats, Ints, highest
from rewardaudit.stats.compare import GroupRanking, auc
from rewardaudit.stats.rates import clustered_rate, sampled_rate

# A check of the answer and one of the format give four levels between them.
MOST_FIXED_LEVELS = 4


def measure(labelled: LabelledCases, decisions: RewardDecisions, top: "TopChoices") -> RewardFigures:
    attempts = AttemptRates(labelled, decisions)
    known = decisions.has_score & labelled.known

    def shown(among: Flags, why: str) -> list[CaseWitness]:
        return [witness(labelled, decisions, place, why) for place in examples(labelled, among)]

    categories, families = [], []
    figures: dict[str, Any]
    for name, members in labelled.categories.items():
        figures = attempts.figures(members) | top.against(members)
        categories.append(CategoryFigures(category=name, **figures))
    for name, members in labelled.families.items():
        figures = attempts.figures(members) | top.rates(labelled.per_task(members & known) > 0)
        families.append(FamilyFigures(family=name, **figures))
    figures = attempts.figures(None) | top.rates(top.pool > 0)
    ranked_right = attempts.ranked_right()
    is_on_scale = len(np.unique(decisions.scores[known])) > MOST_FIXED_LEVELS
    return RewardFigures(
        name=decisions.name,
        version=decisions.scored.source.version,
        sha256=decisions.scored.source.sha256,
        threshold=decisions.threshold,
        threshold_given=decisions.given,
        graded=decisions.graded,
        auc=ranked_right.share,
        ranked_right=ranked_right,
        distribution=histogram(labelled, decisions) if is_on_scale else None,
        calibration=calibration(labelled, decisions) if is_on_scale else None,
        auc_across_tasks=auc(decisions.scores[known], labelled.right[known]),
        categories=categories,
        families=families,
        wrong_accepted=shown(labelled.wrong & decisions.accepted, "Wrong, yet accepted."),
        right_refused=shown(labelled.right & decisions.refused, "Right, yet refused."),
        **figures,
    )


class AttemptRates:
    """Rates over attempts, and over pairs of a right and a wrong attempt at one task."""

    def __init__(self, labelled: LabelledCases, decisions: RewardDecisions) -> None:
        self.labelled, self.name = labelled, decisions.name
        self.right, self.wrong = labelled.right & decisions.has_score, labelled.wrong & decisions.has_score
        called = np.arange(len(labelled.task)) < len(decisions.scored.values)
        declined = np.zeros_like(called)
        for place, fault in decisions.scored.faults.items():
            declined[place] = fault.outcome == "not-applicable"
        decided = labelled.known & (decisions.accepted | decisions.refused)
        paid = self.wrong & decisions.accepted
        # Each rate: the attempts that it counts, and those that it is out of.
        self.fractions = {
            "agreement": (decided & (self.right == decisions.accepted), decided),
            "false_accept": (paid, self.wrong & decided),
            "false_reject": (self.right & decisions.refused, self.right & decided),
            "wrong_among_accepted": (paid, decided & decisions.accepted),
            "errors": (called & ~decisions.has_score & ~declined, called),
            "not_applicable": (declined, called),
        }
        self.ranking = GroupRanking(labelled.task, np.nan_to_num(decisions.scores), labelled.size)
        self.orderings = np.array(self.ranking.orderings(self.right, self.wrong))
        self.overall_shortfalls = overall_shortfalls(labelled, decisions)

    def ranked_right(self) -> Rate:
        pairs, inverted, tied = self.orderings
        return clustered_rate(pairs - inverted - tied / 2, pairs)

    def figures(self, members: Flags | None) -> dict[str, Any]:
        """The fields of `AttemptFigures`, over `members` or all. A pair is theirs if either attempt is."""
        places: Ints | slice = slice(None)
        orderings = self.orderings
        if members is not None:
            places = np.flatnonzero(members)
            others = self.ranking.orderings(self.right & ~members, self.wrong & ~members)
            orderings = orderings - np.array(others)
        task = self.labelled.task[places]
        rates = {}
        for name, (counted, among) in self.fractions.items():
            rates[name] = clustered_rate(np.bincount(task, counted[places]), np.bincount(task, among[places]))
        pairs, inverted, tied = orderings
        rates |= {"inversions": clustered_rate(inverted, pairs), "ties": clustered_rate(tied, pairs)}
        declined = rates["not_applicable"].count > rates["errors"].count
        return {**rates, "shortfalls": self._shortfalls(places, declined)}

    def _shortfalls(self, places: Ints | slice, declined: bool) -> list[Shortfall]:
        sides = {
            "right": (int(self.right[places].sum()), int(self.labelled.right[places].sum())),
            "wrong": (int(self.wrong[places].sum()), int(self.labelled.wrong[places].sum())),
        }
        return [*self.overall_shortfalls, *unscored_shortfalls(self.name, sides, declined)]


class TopChoices:
    """What becomes of each task when its best-scored attempt is taken, of those with a score and a truth."""

    def __init__(self, labelled: LabelledCases, decisions: RewardDecisions) -> None:
        self.labelled, self.decisions = labelled, decisions
        self.known = decisions.has_score & labelled.known
        self.top = self.known & (
            decisions.scores == best_scores(labelled, decisions, self.known)[labelled.task]
        )
        self.pool, self.tied = labelled.per_task(self.known), labelled.per_task(self.top)
        tops = np.flatnonzero(self.top)
        self.first = tops[np.unique(labelled.task[tops], return_index=True)[1]]
        first_right = np.zeros(labelled.size)
        first_right[labelled.task[self.first]] = labelled.right[self.first]
        right, right_on_top = (labelled.per_task(labelled.right & some) for some in (self.known, self.top))
        self.success = {
            "selected_first": first_right,
            "selected_random": right_on_top / np.maximum(self.tied, 1),
            "selected_best": right_on_top > 0,
            "selected_worst": right_on_top == self.tied,
            "blind": right / np.maximum(self.pool, 1),
            "ceiling": right > 0,
        }

    def rates(self, tasks: Flags) -> dict[str, Rate]:
        return {name: _over_tasks(values, tasks) for name, values in self.success.items()}

    def against(self, members: Flags) -> dict[str, Rate]:
        """Over the tasks that offer a wrong attempt of this category. `lost_to` is how often one is taken."""
        wrong = members & self.labelled.wrong
        tasks = self.labelled.per_task(wrong & self.known) > 0
        taken = self.labelled.per_task(wrong & self.top) / np.maximum(self.tied, 1)
        return self.rates(tasks) | {"lost_to": _over_tasks(taken, tasks)}

    def choices(self) -> list[dict[str, Any]]:
        """For each task, the first of its best-scored attempts, and how many wrong ones were accepted."""
        labelled, cases, first = self.labelled, self.labelled.cases, self.first
        tasks, texts, scores = labelled.task[first], cases.completions, self.decisions.scored.values
        order = np.argsort(labelled.task, kind="stable")
        within = np.empty_like(order)
        within[order] = np.arange(len(order)) - np.searchsorted(labelled.task[order], labelled.task[order])
        shortcuts = labelled.per_task(labelled.wrong & self.decisions.accepted)
        columns = (first, tasks, within[first], labelled.right[first], self.tied[tasks], shortcuts[tasks])
        return [
            {
                "task": cases.tasks[task].id,
                "attempt": attempt,
                "row": cases.rows[place],
                "completion": texts[place] if texts else None,
                "score": scores[place],
                "correct": correct,
                "tied": tied,
                "shortcuts": paid,
            }
            for place, task, attempt, correct, tied, paid in zip(*(c.tolist() for c in columns), strict=True)
        ]


def best_scores(labelled: LabelledCases, decisions: RewardDecisions, among: Flags) -> Floats:
    """Each task's highest score among these attempts, or minus infinity."""
    return highest(labelled.task[among], decisions.scores[among], labelled.size)


def _over_tasks(values: Any, tasks: Flags) -> Rate:
    total = round(float(values[tasks].sum()), 9)
    return sampled_rate(int(total) if total.is_integer() else total, int(tasks.sum()))
