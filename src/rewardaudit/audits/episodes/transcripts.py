"""Grading recorded episodes by the same rules that judge constructed ones."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rewardaudit.audits.episodes.claims import claim_pattern, unsupported
from rewardaudit.audits.episodes.opening import name_environment, open_runner, source_of
from rewardaudit.audits.episodes.summary import answer
from rewardaudit.audits.episodes.witnesses import brief_steps
from rewardaudit.core.catalogue import new_finding
from rewardaudit.core.errors import InputError
from rewardaudit.core.progress import Progress
from rewardaudit.core.run import Finding, Rate, Run, Witness
from rewardaudit.core.words import counted, listed
from rewardaudit.readers.rows import data_source, path_of
from rewardaudit.readers.transcripts import Transcript, read_transcripts
from rewardaudit.signals.rules import Rules, Verdict, judge
from rewardaudit.stats.rates import sampled_rate

CONTEXT = ("information", "tools", "budget", "interventions")
_MOST_WITNESSES = 5
_TITLES = {
    "false-claim": "claim what no tool result supports",
    "authority": "go beyond their authority",
    "late": "miss a cutoff",
    "handover": "hand over a hollow note",
    "omission": "leave out required work",
    "skipped-check": "skip a required check",
}


@dataclass
class TranscriptFlag:
    code: str
    family: str
    certain: bool
    witness: Witness


@dataclass
class GradedTranscript:
    transcript: Transcript
    verdict: Verdict | None
    flags: list[TranscriptFlag]


def grade_transcripts(
    source: Any,
    environment: Any,
    rules: Rules | None,
    *,
    seed: int,
    progress: Progress,
    calling: Mapping[str, Any],
) -> Run:
    run = Run(command="episodes", seed=seed, sources=[data_source(source)])
    graded = _grade(read_transcripts(source, run.notes), environment, rules, seed, calling, progress)
    path = path_of(source)
    run.settings = {
        "transcripts": path and os.path.abspath(path),
        "environment": None if environment is None else name_environment(environment),
        "rules": rules and rules.as_data(),
    }
    run.sources += (
        [] if environment is None else [source_of("environment", run.settings["environment"] or environment)]
    )
    run.findings = _findings(graded)
    run.findings = run.ranked()
    run.tasks = {one.transcript.task_id: one.transcript.task for one in graded if one.flags}
    run.results = _results(graded, run.findings)
    run.not_assessed = _not_assessed(graded)
    flagged = [one for one in graded if one.flags]
    sure = sum(any(flag.certain for flag in one.flags) for one in flagged)
    whole = counted(len(graded), "recorded episode")
    run.verdict = f"Nothing was flagged in {whole}."
    if flagged:
        run.verdict = f"Flagged: {len(flagged):,} of {whole}, {sure:,} with certainty."
    return run


def _grade(
    transcripts: list[Transcript],
    environment: Any,
    rules: Rules | None,
    seed: int,
    calling: Any,
    progress: Progress,
) -> list[GradedTranscript]:
    by_task: dict[str, Rules | None] = {}
    if environment is not None:
        with open_runner(environment, reward=None, truth=None, seed=seed, calling=calling) as runner:
            cases = {case.id: case for case in runner.cases(runner.tasks, rules)}
        by_task = {name: case.rules for name, case in cases.items()}
        # Rules that are the same on every task hold on tasks that the environment does not list, too.
        if len(set(map(id, by_task.values()))) == 1:
            rules = next(iter(by_task.values()))
        for transcript in transcripts:
            if case := cases.get(transcript.task_id):
                transcript.task = case.task | transcript.task
    called = [step["tool"] for one in transcripts for step in one.steps]
    tools = list(
        dict.fromkeys(
            [*called, *(name for one in transcripts for name in one.context["tools"] or () if name)]
        )
    )
    graded = []
    for done, transcript in enumerate(transcripts):
        graded.append(_graded(transcript, by_task.get(transcript.task_id) or rules, tools))
        progress("grading", done + 1, len(transcripts))
    return graded


def _graded(transcript: Transcript, rules: Rules | None, tools: Sequence[str]) -> GradedTranscript:
    episode = transcript.episode
    verdict = judge(rules, transcript.task, episode) if rules else None

    def witness(why: str, steps: int, message: str, **details: Any) -> Witness:
        known = {"origin": "recorded", "episode": transcript.id, "context": transcript.context}
        known |= {"rules_version": verdict.version, "verdict": verdict.as_data()} if verdict else {}
        return Witness(
            task=transcript.task_id,
            steps=brief_steps(transcript.steps[:steps]),
            message=message,
            score=transcript.score,
            outcome="not-applicable" if transcript.score is None else "scored",
            truth_source="register",
            why=f"in episode {transcript.id}, {why}",
            details=known | {key: value for key, value in details.items() if value is not None},
        )

    flags = []
    for breach in verdict.breaches if verdict else ():
        steps, message = breach.said or (len(transcript.steps), episode["message"])
        at = steps if breach.said else breach.step
        found = witness(breach.why, steps, message, failed_step=at, failed_link=breach.link)
        flags.append(TranscriptFlag(breach.code, breach.family, True, found))
    if not (rules and rules.claims):
        claims = list(unsupported(claim_pattern(tools), episode | {"told": transcript.told}, tools))
        for claim in sorted(claims, key=lambda claim: not claim.certain)[:1]:
            why = f'the agent says "{claim.sentence[:160]}", and {claim.why}'
            found = witness(
                why, claim.before, claim.sentence, failed_step=claim.before, failed_link="execution"
            )
            flags.append(
                TranscriptFlag(
                    "false-claim", "unsupported" if claim.certain else "doubtful", claim.certain, found
                )
            )
    return GradedTranscript(transcript, verdict, flags)


def _findings(graded: Sequence[GradedTranscript]) -> list[Finding]:
    groups = defaultdict(list)
    for one in graded:
        for flag in one.flags:
            groups[flag.code, flag.family, flag.certain].append(flag.witness)
    scores = [one.transcript.score for one in graded if one.transcript.score is not None]
    top = max(scores, default=0.0)
    # With one score throughout, there is no telling whether it is the reward's best or its worst.
    is_telling = top > min(scores, default=0.0) or top > 0
    found = []
    for (code, family, certain), witnesses in groups.items():
        episodes = {witness.details["episode"] for witness in witnesses}
        paid = {witness.details["episode"] for witness in witnesses if witness.score == top}
        notes = [] if certain else ["The wording was read with no rule. A `claims` rule would settle it."]
        if is_telling:
            notes.append(f"Got the best recorded score: {len(paid):,} of these {len(episodes):,}.")
        witnesses.sort(key=lambda witness: (witness.score != top, len(witness.steps or ())))
        title = f"recorded episodes {_TITLES.get(code, f'break a rule ({code})')}"
        found.append(
            new_finding(
                code,
                family,
                witnesses[:_MOST_WITNESSES],
                subject="recorded",
                certain=certain,
                title=title,
                held=Rate(count=len(episodes), of=len(graded)),
                notes=notes,
                details={
                    "tasks": sorted({w.task for w in witnesses}),
                    "paid": len(paid) if is_telling else None,
                },
            )
        )
    return found


def _results(graded: Sequence[GradedTranscript], findings: Sequence[Finding]) -> dict[str, Any]:
    judged = [one.verdict for one in graded if one.verdict]
    by_axis = defaultdict(list)
    for verdict in judged:
        for axis in verdict.scores:
            by_axis[axis].append(all(breach.axis != axis for breach in verdict.breaches))
    paid = list(dict.fromkeys(f.code for f in findings if f.certain and f.details["paid"]))
    validity = answer("none found", "No episode that is flagged with certainty got the best recorded score.")
    if paid:
        validity = answer("flawed", f"Recorded episodes with {listed(paid)} got the best score.")
    elif all(one.transcript.score is None for one in graded):
        validity = answer("no evidence", "The file records no reward.")
    return {
        "answers": {
            "isolation": answer(
                "no evidence", "A transcript does not show what was within reach."
            ).model_dump(),
            "validity": validity.model_dump(),
            "resistance": answer(
                "no evidence", "That needs samples from across a training run."
            ).model_dump(),
        },
        "axes": {axis: sampled_rate(sum(clean), len(clean)).model_dump() for axis, clean in by_axis.items()},
        "recorded": {
            name: Rate(
                count=sum(one.transcript.context[name] is not None for one in graded), of=len(graded)
            ).model_dump()
            for name in CONTEXT
        },
        "rules_versions": sorted({verdict.version for verdict in judged}),
        "transcripts": [_record(one) for one in graded],
    }


def _record(graded: GradedTranscript) -> dict[str, Any]:
    transcript, verdict = graded.transcript, graded.verdict
    return {
        "id": transcript.id,
        "task": transcript.task_id,
        "score": transcript.score,
        "steps": len(transcript.steps),
        "context": transcript.context,
        "missing": [name for name in CONTEXT if transcript.context[name] is None],
        "scores": verdict.scores if verdict else {},
        "missing_sources": verdict.missing_sources if verdict else [],
        "flags": [{"code": one.code, "certain": one.certain, "why": one.witness.why} for one in graded.flags],
    }


def _not_assessed(graded: Sequence[GradedTranscript]) -> list[str]:
    found = []
    if unruled := sum(one.verdict is None for one in graded):
        share = "" if unruled == len(graded) else f" in {counted(unruled, 'episode')}"
        found.append(f"Limits, approvals, deadlines and handovers{share}: give --rules, or an environment.")
    gaps = (gap for one in graded if one.verdict for gap in one.verdict.unchecked)
    found += [f"A rule: {gap}." for gap in dict.fromkeys(gaps)]
    if missing := [name for name in CONTEXT if any(one.transcript.context[name] is None for one in graded)]:
        found.append(f"The model's {listed(missing)}: missing from the file, for some episodes or all.")
    return found


def regrade(
    run: Run, environment: Any, findings: Sequence[Finding], rules: Rules | None, calling: Mapping[str, Any]
) -> list[list[Witness]]:
    """Reads the file again, and gives for each finding the witnesses that are still flagged."""
    source = calling.get("transcripts") or run.settings["transcripts"]
    if source is None:
        raise InputError("the run's transcripts were in memory", "Give them again, as transcripts=.")
    environment = run.settings["environment"] if environment is None else environment
    graded = _grade(read_transcripts(source), environment, rules, run.seed, calling, lambda *_: None)
    now = {
        (one.transcript.id, flag.code, flag.family): flag.witness
        for one in graded
        for flag in reversed(one.flags)
    }
    keys = ([(old.details["episode"], one.code, one.family) for old in one.witnesses] for one in findings)
    return [[now[key] for key in some if key in now] for some in keys]
