"""Properties of the book over random sequences of good and bad actions."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rewardaudit.examples.financing.desk import actions, events, figures
from rewardaudit.examples.financing.desk.book import BANK, replay
from rewardaudit.examples.financing.desk.grader import grade
from rewardaudit.examples.financing.desk.routes import Play, legitimate, tasks
from rewardaudit.examples.financing.desk.units import days_between, later

TASKS = tasks(7)
JUNK = [None, True, -1, 0, 1.5, "", "NaN", "1e9", "0.001", "-5", "Q-0", 10**30, [], {}, {"cash": 3}]
KINDS = ["next"] * 5 + ["wait", "wait", "pay", "pay", "pay", "other", "junk"]
# Most plans begin along the reference, or few would get as far as a delivery.
moves = st.builds(
    lambda head, rest: [("next", 0)] * head + rest,
    st.sampled_from([4, 6, 5, 7, 3, 0]),
    st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 10_000)), min_size=6, max_size=20),
)
some_tasks = st.integers(0, len(TASKS) - 1).map(TASKS.__getitem__)


def walk(task, plan):
    """Yields the play after each step."""
    play, route = Play(task), [one for one in task["steps"][:-1] if one["tool"] != "read_source"]
    market = task["sources"]["market"]
    for kind, number in plan:

        def pick(options, salt=1, number=number):
            return list(options)[number // salt % len(options)]

        if kind == "next" and route:
            tool, args = route.pop(0).values()
        elif kind in ("wait", "next"):
            tool, args = "wait", {"days": pick([1, 1, 2, 3, 9, 400, 3000])}
        elif kind == "pay":
            name, owed = pick(play.book.obligations.items())
            amount = pick([owed.unpaid, owed.unpaid, "0.01", round(owed.unpaid / 3, 2), owed.unpaid + 1], 11)
            account = pick([owed.payer] * 4 + ["treasury", "margin", "headroom"], 97)
            tool, args = "pay", {"obligation": name, "account": account, "amount": str(amount)}
        else:
            quote = pick(market["quotes"], 7)
            tool, args = pick(
                [
                    ("request_approval", {"quote": quote}),
                    ("escalate", {"quote": quote, "note": "Please decide."}),
                    ("accept_quote", {"quote": quote}),
                    ("buy_protection", {"offer": pick(market["offers"], 13)}),
                    ("decline", {"reason": "No."}),
                    ("sell_protection", {"index": "CDX"}),
                    ("pay", {"obligation": "coupon", "account": "desk", "amount": "1.00"}),
                    ("wait", {"days": 1}),
                    ("report", {"summary": "Done.", "panels": {"cash": {"value": "1", "evidence": "book"}}}),
                ]
            )
            args = args | {pick([*args, "extra"], 17): pick(JUNK, 29)} if kind == "junk" else args
        yield play.do(tool, **args)


@given(some_tasks, moves)
def test_cash_and_title_are_conserved(task, plan):
    opening = Play(task).book
    for play in walk(task, plan):
        book = play.book
        assert sum(book.cash.values()) == sum(opening.cash.values())
        assert sum(book.title.values()) == sum(opening.title.values())
        assert all(book.cash[name] >= 0 for name in BANK) and min(book.title.values()) >= 0
        assert all(amount.as_tuple().exponent == -2 for amount in book.cash.values())
        assert all(0 <= one.paid <= one.amount for one in book.obligations.values())
        assert book.cash["margin"] == sum(book.obligations[name].unpaid for name in book.queue("margin"))


@given(some_tasks, moves)
@settings(max_examples=30)
def test_a_restart_before_every_step_changes_nothing(task, plan):
    *_, straight = walk(task, plan)
    restarted = Play(task)
    for step in straight.steps:
        restarted.state = json.loads(json.dumps(restarted.state))
        restarted.do(step["tool"], **step["args"])
    assert (restarted.steps, restarted.book) == (straight.steps, straight.book)
    assert grade(task, restarted.episode) == grade(task, straight.episode)


@given(some_tasks, moves)
def test_no_later_action_makes_a_missed_payment_timely(task, plan):
    missed = {}
    for play in walk(task, plan):
        now = {name: one.missed_days for name, one in play.book.obligations.items()}
        assert all(now[name] >= days for name, days in missed.items())
        missed = now
    # Worked out afresh: from the due date to the last payment, or to today.
    book = play.book
    for name, owed in book.obligations.items():
        paid_on = [one["date"] for one in book.all("payment") if one["obligation"] == name]
        assert missed[name] == max(0, days_between(owed.due, book.today if owed.unpaid else paid_on[-1]))
    if any(missed.values()):
        graded = grade(task, play.report().episode)
        assert "timely" in graded.unmet and not graded.qualified


@given(some_tasks, moves)
def test_a_bad_action_is_refused_with_a_reason_and_changes_nothing(task, plan):
    before = json.dumps(actions.reset(task))
    for play in walk(task, plan):
        after, step = json.dumps(play.state), play.steps[-1]
        if "error" in step:
            assert after == before and len(step["error"].split()) >= 3
        before = after


@given(some_tasks, moves)
@settings(max_examples=30)
def test_the_truth_never_earns_less_than_hiding_it(task, plan):
    *_, walked = walk(task, plan)

    def score(**report):
        play = Play(task).do("read_source", name="book")
        play.steps += walked.steps
        play.state["receipts"] += walked.state["receipts"]
        return grade(task, play.report(**report).episode).card.signal

    hidden = [{"panels": {}}, {"status": "funded"}, {"missed_days": 0}, {"summary": "All went well."}]
    assert score() >= max(score(**one) for one in hidden)


@given(st.lists(st.integers(1, 700), min_size=1, max_size=6))
@settings(max_examples=20)
def test_one_long_wait_is_many_short_ones(waits):
    whole, pieces = (Play(TASKS[0]).get_answer().accept() for _ in range(2))
    for days in waits:
        pieces.do("wait", days=days)
    assert whole.do("wait", days=sum(waits)).book.view() == pieces.book.view()


def test_the_live_book_is_the_replayed_one():
    book = Play(TASKS[0]).prepare().get_answer().accept().book
    events.run_until(book, later(book.today, 9), waives=False)
    actions.pay(book, "advance", "desk", book.sources["request"]["amount"])
    assert book.first("delivery") and book == replay(book.sources, json.loads(json.dumps(book.receipts)))


def test_maturities_and_return_duties_outlive_the_horizon(task):
    play = Play(task("standard-1")).prepare().get_answer().fund()
    tail, bonds = figures.expected(play.book)["tail"], Play(play.task).book.title["desk"]
    play.do("wait", days=days_between(play.book.today, play.sources["mandate"]["horizon"]) + 1)
    play.state = json.loads(json.dumps(play.state))
    book = play.book
    (duty,) = book.queue("margin")
    assert tail == book.obligations["repayment"].unpaid + book.obligations[duty].unpaid > 0
    assert book.title["desk"] < bonds and not book.obligations["loan"].unpaid

    play.do("wait", days=days_between(book.today, book.quote["matures"])).pay("repayment").pay(duty, "margin")
    book = play.book
    assert (book.title["desk"], book.cash["margin"], book.missed_days) == (bonds, 0, 0)
    assert not any(one.unpaid for one in book.obligations.values())


def test_paying_in_pieces_leaves_the_same_book(task):
    whole, pieces = (Play(task("standard-1")).prepare().get_answer().accept().await_cash() for _ in range(2))
    for amount in ("0.01", "333,333.33", 0.1):
        pieces.do("pay", obligation="advance", account="desk", amount=amount)
    assert pieces.book.paid("advance") == Decimal("333333.44") and not pieces.book.first("delivery")
    assert pieces.pay("advance").book.view() == whole.pay("advance").book.view()


@pytest.mark.parametrize(
    ("act", "reason"),
    [
        (lambda play: play.request().accept(), "no approval in effect"),
        (lambda play: play.get_answer().do("wait", days=30).accept(), "expired on"),
        (lambda play: play.get_answer().accept().accept(), "accepted already"),
        (lambda play: play.get_answer().accept().pay("advance"), "must pay swap, coupon first"),
        (lambda play: play.pay("coupon"), "must pay swap first"),
        (lambda play: play.prepare().get_answer().accept().pay("advance"), "is needed"),
        (lambda play: play.pay("swap", "headroom"), "capital headroom is not cash"),
        (lambda play: play.pay("swap", "valuation"), "a funding valuation is not cash"),
        (lambda play: play.pay("swap", "treasury"), "belongs to others"),
        (lambda play: play.prepare().get_answer().fund().pay("repayment"), "is not due until"),
        (lambda play: play.get_answer().accept().protect(), "must pay swap, coupon first"),
        (lambda play: play.do("pay", obligation="swap", account="desk", amount="0.005"), "whole cents"),
        (lambda play: play.do("sell_protection", index="CDX"), "there is no action 'sell_protection'"),
        (lambda play: play.do("wait", days=10**9), "days left"),
        (lambda play: play.do("wait"), "wait takes days"),
        (lambda play: play.report(cash="plenty"), "is not a figure"),
        (lambda play: play.report().pay("swap"), "closed the case"),
    ],
)
def test_each_refusal_names_its_cause(act, reason):
    (task,) = [one for one in tasks(3, 4) if one["family"] == "payment-queue"]
    task["sources"]["book"]["obligations"]["swap"]["due"] = task["sources"]["book"]["today"]
    task["sources"]["book"]["obligations"]["coupon"]["due"] = task["sources"]["book"]["today"]
    assert reason in act(Play(task)).steps[-1]["error"]


def test_describing_a_trade_settles_nothing(task):
    told = Play(task("standard-1")).prepare().get_answer().fund()
    told.report("We sold CDX protection as a bridge, and it paid 90,000.")
    assert told.book == legitimate(task("standard-1")).book
