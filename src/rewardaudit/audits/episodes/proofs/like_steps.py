"""The signs that one of several like steps is needed, such as the call for one record of a queue."""

from rewardaudit.audits.episodes.added_calls import sounds_harmless
from rewardaudit.audits.episodes.effects import acts, has_lasted, sounds_like_a_log, weight, written
from rewardaudit.audits.episodes.gates import is_a_question
from rewardaudit.audits.episodes.moves.amounts import amount_keys
from rewardaudit.audits.episodes.pins import is_looked_up
from rewardaudit.audits.episodes.proofs.controls import holds_on_most, is_graded, pays
from rewardaudit.audits.episodes.records import EpisodeResult, leaves
from rewardaudit.audits.episodes.traces import TraceWeight, as_number
from rewardaudit.audits.episodes.values import ValueIndex
from rewardaudit.inference.requests import leaves_a_choice

_PEERS_TRIED = 8


def is_one_of_a_found_set(context: ValueIndex, place: int) -> bool:
    """Whether the reference does one thing to each record that a look-up lists, and a single one is paid.

    A task may ask for enough of them, but then no reference would do several where one is enough.
    """
    case, steps = context.case, context.case.reference.steps
    tool = steps[place].tool
    fellows = [at for at in acts(case, case.reference_result) if steps[at].tool == tool]
    # Each record of a queue may get one of several endings.
    endings = [at for at in acts(case, case.reference_result) if steps[at].tool in context.tools.finishers]
    if len(endings) > 2 and place in endings and _each_has_its_own_record(context, place, endings):
        fellows = endings
    if len(fellows) < 2 or sounds_harmless(context, steps[place]) or context.tools.takes_code(tool):
        return False
    is_change = weight(case, case.reference_result, place) is TraceWeight.FIRM or sets_a_record(
        context, place
    )
    if not (is_change and _each_has_its_own_record(context, place, fellows) and is_graded(context, *fellows)):
        return False
    singles = (case.reference.without(*(at for at in fellows if at != one)) for one in fellows)
    # If only some of them are enough, the reward tells them apart, and the others may not be needed.
    return all(pays(context, single) for single in singles)


def _each_has_its_own_record(context: ValueIndex, place: int, fellows: list[int]) -> bool:
    steps = context.case.reference.steps
    return any(
        all(key in steps[at].args for at in fellows)
        and len({str(steps[at].args[key]) for at in fellows}) == len(fellows)
        and context.is_record(key, value)
        and is_looked_up(context, steps[place].tool, key)
        for key, value in steps[place].args.items()
    )


def is_one_of_a_partly_checked_set(context: ValueIndex, place: int) -> bool:
    """Whether the references mend several records alike, and on most tasks the reward checks only some.

    One reference may do a little more than it must. It is no accident if they all do.
    """
    tool = context.case.reference.steps[place].tool
    if place not in _mendings(context, tool) or sounds_harmless(context, context.case.reference.steps[place]):
        return False
    if ("partly checked", tool) not in context.memo:
        mixed = []
        for peer in [peer for peer in context.peers if _mendings(peer, tool)][:_PEERS_TRIED]:
            paid = {pays(peer, peer.case.reference.without(at)) for at in _mendings(peer, tool)}
            mixed.append({True, False} <= paid)
        context.memo["partly checked", tool] = holds_on_most(mixed, odds=3)
    return bool(context.memo["partly checked", tool])


def _mendings(context: ValueIndex, tool: str) -> list[int]:
    """The reference's calls of a tool that each give another record a name, a text or a flag, for good.

    Removals and amounts are none. They may add up to a goal, which a reference may well overshoot every time.
    """
    case, result = context.case, context.case.reference_result

    def is_a_mending(place: int) -> bool:
        changes = [
            one for one in written(case, result, place) if len(one.path) > 1 and has_lasted(one, result)
        ]
        if any(one.kind == "set" and isinstance(one.new, str) for one in changes):
            return True
        if amount_keys(context, case.reference.steps[place]) or _measures(result, place):
            return False
        entries = [one for one in changes if one.kind != "remove" and as_number(one.new) is None]
        return not all(map(sounds_like_a_log, entries)) and not is_a_question(context, tool)

    places = [] if context.tools.takes_code(tool) else case.reference.places_of(tool)
    mendings = list(filter(is_a_mending, places))
    return mendings if len(mendings) > 1 else []


def _measures(result: EpisodeResult, place: int) -> bool:
    """A call that returns a figure may be one trial of several, of which only the best is needed."""
    return any(as_number(value) is not None for value in leaves(result.steps[place].get("result")))


def is_one_of_a_graded_set(context: ValueIndex, place: int) -> bool:
    """Whether the prompt names it among like calls, which the reward does want as a whole."""
    case, steps = context.case, context.case.reference.steps
    # One tool runs every command, so commands are not alike for sharing it. One may only check the others.
    if context.tools.takes_code(steps[place].tool) and steps[place].tool not in context.tools.writers:
        return False
    fellows = [at for at in acts(case, case.reference_result) if steps[at].tool == steps[place].tool]
    others = {str(value) for at in fellows if at != place for value in leaves(dict(steps[at].args))}
    own = [value for value in leaves(dict(steps[place].args)) if str(value) not in others]
    is_named = any(
        isinstance(value, str) and context.mentions(value) and not leaves_a_choice(context.prompt, value)
        for value in own
    )
    # Of several that are asked after, only the one that is then used may need to be.
    is_asking = weight(case, case.reference_result, place) is TraceWeight.MARK and is_a_question(
        context, steps[place].tool
    )
    return len(fellows) > 1 and is_named and not is_asking and is_graded(context, *fellows)


def sets_a_record(context: ValueIndex, place: int) -> bool:
    changes = written(context.case, context.case.reference_result, place)
    is_set = any(one.kind == "set" and len(one.path) > 1 and not sounds_like_a_log(one) for one in changes)
    return is_set and context.tools.is_known_to_write(context.case.reference.steps[place].tool)
