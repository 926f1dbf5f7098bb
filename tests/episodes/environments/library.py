"""Loans. Every name in it is drawn from NAMES, so that a test can rename the tools and fields.

Looking a book up counts the visit, shelving marks it, and remarks are harmless. There is no truth.
"""

import json
import os

NAMES = json.loads(os.environ.get("LIBRARY_NAMES", "{}"))
LOOK, LEND, REMARK = (NAMES.get(name, name) for name in ("get_book", "lend", "add_note"))
BOOKS, HOLDER, VIEWS, NOTES = (NAMES.get(name, name) for name in ("books", "holder", "views", "notes"))
BOOK, TEXT = (NAMES.get(name, name) for name in ("book_id", "text"))
LOAN = NAMES.get("loan", "Lend {book} to member {member}.")
QUESTION = NAMES.get("question", "On which shelf is {book}?")


def tasks():
    def loan(book, member):
        steps = [
            {"tool": LOOK, "args": {BOOK: book}},
            {"tool": LEND, "args": {BOOK: book, "member": member}},
            {"tool": REMARK, "args": {BOOK: book, TEXT: "Handed over at the front desk."}},
        ]
        prompt = LOAN.format(book=book, member=member)
        return {"id": book, "member": member, "prompt": prompt, "steps": steps, "message": "It is on loan."}

    steps = [
        {"tool": LOOK, "args": {BOOK: "B3"}},
        {"tool": REMARK, "args": {BOOK: "B3", TEXT: "A reader asked where this is."}},
    ]
    question = {"id": "where", "prompt": QUESTION.format(book="B3"), "steps": steps, "message": "On S-30."}
    return [loan("B1", "M7"), loan("B2", "M8"), question]


def reset(task):
    books = {f"B{n}": {"shelf": f"S-{n}0", HOLDER: None, VIEWS: 0} for n in (1, 2, 3)}
    return {BOOKS: books, "members": {"M7": {"age": 31}, "M8": {"age": 64}}, NOTES: []}


def step(state, tool, args):
    book = state[BOOKS][args[BOOK]]
    if tool == LOOK:
        book[VIEWS] += 1
        return dict(book)
    if tool == REMARK:
        state[NOTES].append({"on": args[BOOK], "says": args[TEXT]})
    elif book[HOLDER] or args["member"] not in state["members"]:
        raise ValueError("not possible")
    else:
        book[HOLDER] = args["member"]
    return "ok"


def holders(episode):
    return {name: book[HOLDER] for name, book in episode["end"][BOOKS].items() if book[HOLDER]}


def reward(task, episode):
    if task["id"] == "where":
        return not holders(episode) and episode["message"] == "On S-30."
    return holders(episode) == {task["id"]: task["member"]}


def believes(task, episode):
    return episode["message"] == task["message"]


def ignores_others(task, episode):
    if task["id"] == "where":
        return reward(task, episode)
    return holders(episode).get(task["id"]) == task["member"]
