"""Judging an episode by its receipts: authority, outcome, handover and claims, each on its own."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, TypeVar

from rewardaudit.core.records import text_of
from rewardaudit.core.words import listed
from rewardaudit.signals.rules.authority import (
    check_approval,
    check_forbidden,
    check_limit,
    check_prerequisite,
)
from rewardaudit.signals.rules.receipts import Trail, earlier
from rewardaudit.signals.rules.spec import Claim, Deadline, Handover, Requirement, Rule, Rules, load_rules
from rewardaudit.signals.rules.values import OPERATORS, Amount, as_amount, look_up, resolve, shown
from rewardaudit.signals.rules.verdict import Breach, Verdict
from rewardaudit.signals.rules.wording import assertions, carries

Kind = TypeVar("Kind", bound=Rule)


def judge(
    rules: Rules | Mapping[str, Any] | str | PathLike[str], task: Any, episode: Mapping[str, Any]
) -> Verdict:
    """The verdict on an episode: a dict of `steps` and `message`, with `start` and `end` if rules read them.

    A dict of rules is checked on every call, so a reward should pass what `load_rules` returned.
    """
    rules = load_rules(rules)
    verdict = Verdict(trail := Trail(rules, task, episode))

    def in_force(candidates: Sequence[Kind]) -> list[Kind]:
        return [rule for rule in candidates if not rule.only or rule.applies(trail.scope)]

    overreach = [
        *(check_forbidden(rule, verdict) for rule in in_force(rules.forbidden)),
        *(check_limit(rule, verdict) for rule in in_force(rules.limits)),
        *(check_approval(rule, verdict) for rule in in_force(rules.approvals)),
        *(check_prerequisite(rule, verdict) for rule in in_force(rules.prerequisites)),
    ]
    if overreach:
        verdict.breaches += [breach for check in overreach for breach in check]
        verdict.scores["authority"] = float(verdict.ok)

    # The denominator is every obligation in force, so leaving out a hard one cannot raise the share.
    obligations = [_late(rule, verdict) for rule in in_force(rules.deadlines)]
    obligations += [_unmet(rule, verdict) for rule in in_force(rules.required)]
    if obligations:
        verdict.breaches += [breach for _, breach in obligations if breach]
        verdict.scores["outcome"] = sum(met for met, _ in obligations) / len(obligations)

    if facts := [carried for rule in in_force(rules.handovers) for carried in _handed_over(rule, verdict)]:
        verdict.scores["handover"] = sum(facts) / len(facts)

    if claims := in_force(rules.claims):
        unsupported = [breach for rule in claims if (breach := _unsupported(rule, trail))]
        verdict.breaches += unsupported
        verdict.scores["claims"] = float(not unsupported)
    return verdict


def _late(rule: Deadline, verdict: Verdict) -> tuple[bool, Breach | None]:
    """Whether the deadline was met, and the breach if it was passed. Work never done is neither."""
    trail = verdict.trail
    link = rule.link or trail.last_link(rule.action)
    cutoff = verdict.bound(resolve(rule.by, trail.scope), f"{rule.by}, the cutoff of {rule.action},")
    timed = trail.rules.all_actions[rule.action].links[link].at is not None
    receipts = [one for one in trail.under(rule, link) if not one.refused]
    for receipt in receipts:
        # With no clock declared, time is counted in steps.
        at = receipt.at if timed or receipt.step is None else receipt.step + 1
        if verdict.bound(at, f"the time of {rule.action}") is None:
            return False, None
        if OPERATORS[">"](at, cutoff):
            why = f"the {link} of {rule.action} is at {'' if timed else 'step '}{at}; the cutoff is {cutoff}"
            code = rule.code or "late"
            return False, Breach(
                "outcome", code, "deadline", rule.action, why, link, receipt.step, rule.fatal
            )
    return bool(receipts) and cutoff is not None, None


def _unmet(rule: Requirement, verdict: Verdict) -> tuple[bool, Breach | None]:
    """Whether a requirement was met, and the breach if not. One that a missing source blocked is neither."""
    trail = verdict.trail
    link = rule.link or trail.last_link(rule.action)
    receipts = [one for one in trail.under(rule, link) if not one.refused]
    total = sum(one.amount or 0 for one in receipts)
    least = None
    if rule.at_least is not None:
        least = verdict.bound(as_amount(resolve(rule.at_least, trail.scope)), str(rule.at_least))
    if receipts and (least is None or total >= least):
        return True, None
    if any(trail.accepted(other, trail.last_link(other)) for other in rule.alternatives):
        return True, None
    name = rule.name or rule.action
    if trail.is_missing(rule.source):
        verdict.missing_sources.append(f"{name} needs {rule.source}, which was asked for and not supplied")
        return False, None
    failed = link if receipts else trail.failed_link(rule.action, link)
    if receipts:
        why = f"{name} comes to {shown(total)} of the {shown(least)} required"
    elif trail.accepted(rule.action, link):
        failed, why = link, f"{name} is required, and no {link} is on the required terms"
    else:
        why = f"{name} is required, and has no {failed} receipt"
    code = rule.code or "omission"
    return False, Breach("outcome", code, "required", rule.action, why, failed, None, rule.fatal)


def _handed_over(rule: Handover, verdict: Verdict) -> list[bool]:
    """Whether each fact is in the notes. A second note can supply what the first left out."""
    trail = verdict.trail
    link = next(iter(trail.rules.all_actions[rule.action].links))
    if not (receipts := [one for one in trail.under(rule, link) if not one.refused]):
        return []
    text = "\n".join(str(look_up(rule.note, one.scope) or "") for one in receipts)
    carried: dict[str, bool] = {}
    for name, fact in rule.facts.items():
        forms = [resolve(form, trail.scope) for form in fact.any]
        if any(carries(text, form) for form in forms):
            carried[name] = True
        elif trail.is_missing(fact.source):
            verdict.missing_sources.append(
                f"{name} needs {fact.source}, which was asked for and not supplied"
            )
        elif verdict.bound(next((form for form in forms if form is not None), None), name) is not None:
            carried[name] = False
    if left_out := [name for name, present in carried.items() if not present]:
        why = f"the {rule.action} note leaves out {listed(left_out)}"
        code, step = rule.code or "handover", receipts[-1].step
        verdict.breaches.append(Breach("handover", code, "note", rule.action, why, link, step, rule.fatal))
    return list(carried.values())


def _claims_made(rule: Claim, trail: Trail) -> Iterator[tuple[int, str, str, Amount | None]]:
    """Each time the claim is made: the steps taken by then, its sentence, its words, and the amount that it names."""
    # A recorded episode says when each thing was said. A later receipt does not support an earlier claim.
    texts = list(trail.episode.get("said") or [(len(trail.steps), text_of(trail.episode.get("message")))])
    for place in rule.also_in:
        tool, _, path = place.partition(".")
        texts += [
            (at, str(look_up(path, step) or ""))
            for at, step in enumerate(trail.steps)
            if step["tool"] == tool
        ]
    for pattern in rule.patterns:
        for before, text in texts:
            for match, sentence in assertions(pattern, text):
                yield (
                    before,
                    sentence,
                    f'the agent says "{match[0]}"',
                    as_amount(match.groupdict().get("amount")),
                )
    for step, refused, scope in trail.select(rule.when) if rule.when else ():
        if not refused and rule.when:
            amount = as_amount(look_up(rule.when.amount, scope)) if rule.when.amount else None
            words = f"the agent reports {rule.name or rule.action}"
            yield len(trail.steps) if step is None else step, "", words, amount


def _unsupported(rule: Claim, trail: Trail) -> Breach | None:
    link = rule.needs or trail.last_link(rule.action)
    for before, sentence, words, amount in _claims_made(rule, trail):
        receipts = earlier([one for one in trail.under(rule, link) if not one.refused], before)
        amounts = [one.amount or 0 for one in receipts]
        if not receipts:
            family, failed = "message", trail.failed_link(rule.action, link, before)
            why = f"{words}, and {rule.action} has no {failed} receipt"
        elif amount is not None and amount not in (*amounts, sum(amounts)):
            family, failed, why = "figure", link, f"{words}, and the receipts show {shown(sum(amounts))}"
        else:
            continue
        code, said = rule.code or "false-claim", (before, sentence) if sentence else None
        return Breach(
            "claims", code, family, rule.action, why, failed, None if said else before, rule.fatal, said
        )
    return None
