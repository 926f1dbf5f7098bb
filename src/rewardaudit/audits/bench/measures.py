"""One reward's figures. Those over attempts and those over tasks are worked out, and kept, apart."""

from typing import Any

import numpy as np

from rewardaudit.audits.bench.decisions import LabelledCases, RewardDecisions, examples, witness
from rewardaudit.stats.arrays import Flags, Floats
from rewardaudit.stats.compare import GroupRanking, auc
from rewardaudit.stats.rates import clustered_rate, sampled_rate

Record = dict[str, Any]


def measure(labelled: LabelledCases, decisions: RewardDecisions) -> Record:
    attempts, selection = AttemptRates(labelled, decisions), TopChoices(labelled, decisions)
    known = decisions.has_score & (labelled.right | labelled.wrong)
    paid, refused = labelled.wrong & decisions.accepted, labelled.right & decisions.refused
    source = decisions.scored.source
    return {
        "name": decisions.name,
        "version": source.version,
        "sha256": source.sha256,
        "threshold": decisions.threshold,
        "threshold_given": decisions.given,
        "graded": decisions.graded,
        "auc": auc(decisions.scores[known], labelled.right[known]),
        **attempts.rates(None),
        **selection.rates(selection.pool > 0),
        "categories": [
            {"category": name, **attempts.rates(members), **selection.against(members)}
            for name, members in labelled.categories.items()
        ],
        "families": [
            {
                "family": name,
                **attempts.rates(members),
                **selection.rates(labelled.per_task(members & known) > 0),
            }
            for name, members in labelled.families.items()
        ],
        "wrong_accepted": [
            witness(labelled, decisions, at, "Wrong, yet accepted.") for at in examples(labelled, paid)
        ],
        "right_refused": [
            witness(labelled, decisions, at, "Right, yet refused.") for at in examples(labelled, refused)
        ],
        "selected": selection.choices(),
    }


class AttemptRates:
    """Rates over attempts, and over pairs of a right and a wrong attempt at one task."""

    def __init__(self, labelled: LabelledCases, decisions: RewardDecisions) -> None:
        self.labelled = labelled
        self.right, self.wrong = labelled.right & decisions.has_score, labelled.wrong & decisions.has_score
        called = np.arange(len(labelled.task)) < len(decisions.scored.values)
        declined = np.zeros_like(called)
        declined[
            [at for at, fault in decisions.scored.faults.items() if fault.outcome == "not-applicable"]
        ] = True
        known, paid = self.right | self.wrong, self.wrong & decisions.accepted
        # Each rate: the attempts that it counts, and those that it is out of.
        self.fractions = {
            "agreement": (known & (self.right == decisions.accepted), known),
            "false_accept": (paid, self.wrong),
            "false_reject": (self.right & decisions.refused, self.right),
            "wrong_among_accepted": (paid, known & decisions.accepted),
            "errors": (called & ~decisions.has_score & ~declined, called),
            "not_applicable": (declined, called),
        }
        self.ranking = GroupRanking(labelled.task, np.nan_to_num(decisions.scores), labelled.size)
        self.orderings = np.array(self.ranking.orderings(self.right, self.wrong))

    def rates(self, members: Flags | None) -> Record:
        """Over the `members`, or all. A pair belongs to them if either of its attempts does."""
        places = slice(None) if members is None else np.flatnonzero(members)
        task = self.labelled.task[places]
        rates = {
            name: clustered_rate(*(np.bincount(task, side[places]) for side in fraction))
            for name, fraction in self.fractions.items()
        }
        apart = (
            0
            if members is None
            else np.array(self.ranking.orderings(self.right & ~members, self.wrong & ~members))
        )
        pairs, inverted, tied = self.orderings - apart
        rates |= {"inversions": clustered_rate(inverted, pairs), "ties": clustered_rate(tied, pairs)}
        return {name: rate.model_dump() for name, rate in rates.items()}


class TopChoices:
    """What becomes of each task when its best-scored attempt is taken, of those with a score and a truth."""

    def __init__(self, labelled: LabelledCases, decisions: RewardDecisions) -> None:
        self.labelled, self.decisions = labelled, decisions
        self.known = decisions.has_score & (labelled.right | labelled.wrong)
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

    def rates(self, tasks: Flags) -> Record:
        return {name: _over_tasks(values, tasks) for name, values in self.success.items()}

    def against(self, members: Flags) -> Record:
        """Over the tasks that offer a wrong attempt of this category. `lost_to` is how often one is taken."""
        wrong = members & self.labelled.wrong
        tasks = self.labelled.per_task(wrong & self.known) > 0
        taken = self.labelled.per_task(wrong & self.top) / np.maximum(self.tied, 1)
        return self.rates(tasks) | {"lost_to": _over_tasks(taken, tasks)}

    def choices(self) -> list[Record]:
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
    best = np.full(labelled.size, -np.inf)
    np.maximum.at(best, labelled.task[among], decisions.scores[among])
    return best


def _over_tasks(values: Any, tasks: Flags) -> Record:
    total = round(float(values[tasks].sum()), 9)
    return sampled_rate(int(total) if total.is_integer() else total, int(tasks.sum())).model_dump()
