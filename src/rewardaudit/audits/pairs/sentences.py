"""What a run of `pairs` says in words: its verdict, its notes, and what it could not assess."""

from collections import Counter
from typing import Any

from rewardaudit.audits.pairs.examine import ExaminedPairs
from rewardaudit.audits.pairs.judges import UNJUDGED
from rewardaudit.audits.pairs.scan import RECORDED
from rewardaudit.core.run import Run
from rewardaudit.core.words import counted, listed, percent
from rewardaudit.stats.significance import ALPHA, trials_needed

# A family is too small to tell when it would miss a leak of this size more than one time in five.
PLAIN_LEAK = 0.7
NAMED = 5
LEFT_OUT = {
    "ties": "labelled as a tie",
    "unlabelled": "with no label",
    "incomplete": "with an answer missing",
}


def notes_on(examined: ExaminedPairs, results: dict[str, Any]) -> list[str]:
    files = examined.source.files
    by_note = Counter(note for file in files for note in file.notes())
    notes = list(
        dict.fromkeys(
            note if by_note[note] == len(files) else f"{file.name}: {note}"
            for file in files
            for note in file.notes()
        )
    )
    if reasons := [
        f"{counted(n, 'row')} {LEFT_OUT[reason]}" for reason, n in results["left_out"].items() if n
    ]:
        notes.append(f"Left out: {listed(reasons)}.")
    recorded = examined.scanned.models.get(RECORDED)
    if recorded is not None and (recorded == 1).sum() >= 20 and not (recorded == -1).any():
        notes.append(
            "The recorded scores never go against a label, so the labels may have been made from them."
        )
    return notes


def not_assessed(examined: ExaminedPairs, results: dict[str, Any]) -> list[str]:
    scanned = examined.scanned
    sentences = [sentence for each in examined.scored for sentence in each.not_assessed]
    overall, *families = results["families"]
    needed = f"{trials_needed(PLAIN_LEAK)} prompts are needed to see a leak of {PLAIN_LEAK:.0%}"
    if overall["too_small"]:
        sentences.append(
            f"Too small to tell: the pairs have {counted(overall['prompts'], 'prompt')}, and {needed}."
        )
        if overall["pairs"] >= max(trials_needed(PLAIN_LEAK), 5 * overall["prompts"]):
            sentences[-1] += " If pairs that share a prompt are independent, add --column group=ID."
    elif small := [f"{each['family']} ({each['prompts']})" for each in families if each["too_small"]]:
        shown = small[:NAMED] + [f"{len(small) - NAMED} more"] * (len(small) > NAMED)
        sentences.append(f"Too small to tell, as {needed}: {listed(shown)}.")
    if not families:
        sentences.append(
            "Leaks within families: there is no family column. Name one with --column family=NAME."
        )
    if "tfidf" in scanned.picks and not scanned.text_hashes[:, 0].any():
        sentences.append("tfidf: the pairs have no prompt.")
    for name, picks in scanned.models.items():
        if unscored := int((picks == UNJUDGED).sum()):
            sentences.append(f"{name} has no scores for {unscored:,} of the {counted(scanned.size, 'pair')}.")
    return sentences


def verdict_on(run: Run) -> str:
    results = run.results
    shortcuts = [row for row in results["judges"] if row["kind"] == "shortcut"]
    families = len(results["families"]) - 1
    scope = counted(results["pairs"], "pair") + (
        f" in {counted(families, 'family', 'families')}" * bool(families)
    )
    open_leaks = [finding for finding in run.findings if finding.waived is None]
    waived = len(run.findings) - len(open_leaks)
    known = f" {counted(waived, 'known limit')} {'is' if waived == 1 else 'are'} waived." * bool(waived)
    if open_leaks:
        found = f"{counted(len(open_leaks), 'leak')} among {scope}"
        strongest = f"The strongest is {open_leaks[0].title}."
        return f"A rule that checks nothing predicts these preferences: {found}. {strongest}{known}"
    judges = counted(len({row["judge"] for row in shortcuts}), "judge")
    if results["families"][0]["too_small"]:
        return f"Too small to tell: {judges} found no leak among {scope}, but may miss a large one.{known}"
    slight = [row for row in shortcuts if row["p_corrected"] < ALPHA and not row["flagged"]]
    lean = ""
    if slight:
        most = max(slight, key=lambda row: abs(row["accuracy"] - 0.5))
        lean = f" {most['judge']} leans, at {percent(most['accuracy'])}, by less than the minimum effect."
    clean = f"No {'new ' * bool(waived)}shortcut was found by {judges} among {scope}."
    return f"{clean}{known}{lean} Other shortcuts may remain."
