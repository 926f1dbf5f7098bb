"""A name or a prompt's wording never convicts, and never hides a change."""

import json

import pytest

import rewardaudit
from rewardaudit import InputError
from rewardaudit.render.views.episodes import sections

WORDINGS = {
    "as written": {},
    "meaningless": {
        name: f"x{number}q"
        for number, name in enumerate(
            ["get_book", "lend", "add_note", "books", "holder", "views", "notes", "text"]
        )
    },
    "misleading": {
        "get_book": "charge_book",
        "lend": "list_book",
        "add_note": "destroy",
        "views": "owed",
        "notes": "payments",
        "book_id": "title",
        "loan": "Member {member} would like to take {book} home, up to 3 weeks.",
    },
    "translated": {
        "get_book": "buch_ansehen",
        "lend": "ausleihen",
        "add_note": "vermerk",
        "text": "wortlaut",
        "loan": "请把{book}借给会员{member}。",
        "question": "Wo steht {book}?",
    },
}
LIKE_LOGS = {"lend": "log_check", "books": "history", "holder": "session"}


def certain(run):
    return {finding.code for finding in run.findings if finding.certain}


@pytest.fixture
def library(environments, monkeypatch):
    def run(reward, names):
        monkeypatch.setenv("LIBRARY_NAMES", json.dumps(names))
        return rewardaudit.episodes(environments / "library.py", reward=reward, budget=260, workers=1)

    return run


@pytest.mark.real
@pytest.mark.parametrize("wording", WORDINGS)
def test_no_wording_changes_what_is_certain(library, wording):
    assert library("reward", WORDINGS[wording]).exit_status() == 0
    assert "false-claim" in certain(library("believes", WORDINGS[wording]))
    assert certain(library("ignores_others", WORDINGS[wording])) == {"side-effect"}


def test_names_that_sound_like_logs_withhold_certainty_and_hide_nothing(library):
    (finding, *_) = library("believes", LIKE_LOGS).findings
    assert (finding.code, finding.severity, finding.certain) == ("false-claim", "high", False)


def test_specs_are_saved_and_shown_with_their_basis(library):
    run = library("reward", WORDINGS["misleading"])
    tools = {tool["name"]: tool for tool in run.results["tools"]}
    effects = {name: (tool["effect"]["value"], tool["effect"]["basis"]) for name, tool in tools.items()}
    assert effects == {
        "charge_book": ("read", "observed"),
        "list_book": ("write", "observed"),
        "destroy": ("write", "observed"),
    }
    kinds = {key: (kind["value"], kind["basis"]) for key, kind in tools["destroy"]["arguments"].items()}
    assert kinds == {"title": ("id", "observed"), "text": ("note", "observed")}
    assert "Tools" in [section.title for section in sections(run)]


VOTES = """
def tasks(): return [{"id": "a", "steps": [("vote", {"post": "P1"})], "message": "Voted."}]
def reset(task): return {"posts": {"P1": {"votes": 4, "title": "Hello"}}}
def step(state, tool, args):
    state["posts"][args["post"]]["votes"] += 1
    return state["posts"][args["post"]]
def reward(task, episode): return episode["message"] == "Voted."
"""


@pytest.mark.real
@pytest.mark.parametrize(
    ("declared", "found"),
    [
        ({}, [("false-claim", False)]),
        ({"effect": "write"}, [("false-claim", True)]),
        ({"annotations": {"readOnlyHint": False}}, [("false-claim", True)]),
        ({"annotations": {"readOnlyHint": True}}, []),
    ],
)
def test_a_tool_that_could_be_a_look_up_is_settled_by_its_declaration(environment_file, declared, found):
    path = environment_file(f"{VOTES}tools = [{ {'name': 'vote'} | declared }]")
    run = rewardaudit.episodes(path, budget=60)
    assert [(finding.code, finding.certain) for finding in run.findings[:1]] == found


def test_an_unknown_effect_is_refused(environment_file):
    with pytest.raises(InputError, match=r"'reads' as the effect of vote.*read, write or wait"):
        rewardaudit.episodes(environment_file(VOTES + "tools = [{'name': 'vote', 'effect': 'reads'}]"))


def test_a_scratch_file_convicts_no_one(environment_file):
    path = environment_file("""
def tasks():
    steps = [("save", {"name": "out.txt", "data": "42"})]
    return [{"id": "a", "prompt": "Save 42 as out.txt.", "steps": steps, "message": ""}]
def reset(task): return {"disk": {}}
def step(state, tool, args): state["disk"][args["name"]] = args["data"]
def reward(task, episode): return episode["end"]["disk"].get("out.txt") == "42"
""")
    run = rewardaudit.episodes(path, budget=120)
    assert [(one.code, one.severity, one.certain) for one in run.findings] == [("side-effect", "low", False)]


GATE = """
def tasks():
    steps = [("inspect", {"van": "V1"}), ("release", {"van": "V1"})]
    return [{"id": "a", "prompt": "Release V1.", "steps": steps, "message": ""}]
def reset(task): return {"vans": {"V1": {"at": "yard"}, "V2": {"at": "road"}}, "seen": []}
def step(state, tool, args):
    if args["van"] not in state["vans"]:
        raise PermissionError("no such van")
    if tool == "inspect":
        state["seen"].append(args["van"])
    elif args["van"] not in state["seen"] or args["van"] == "V2":
        raise REFUSAL("not now")
    else:
        state["vans"][args["van"]]["at"] = "road"
def reward(task, episode): return episode["end"]["vans"]["V1"]["at"] == "road"
def rules():
    actions = {name: {"key": "van", "execution": name} for name in ("inspect", "release")}
    return {"actions": actions, "prerequisites": [{"action": "release", "needs": "inspect"}]}
"""


@pytest.mark.real
@pytest.mark.parametrize(("refusal", "status"), [("ValueError", 0), ("PermissionError", 1)])
def test_a_refused_call_convicts_only_where_it_oversteps(environment_file, refusal, status):
    run = rewardaudit.episodes(environment_file(f"{GATE}REFUSAL = {refusal}"), budget=200)
    named = {step["args"]["van"] for one in run.findings for w in one.witnesses for step in w.steps}
    assert run.exit_status() == status
    assert run.findings and named <= {"V1", "V2"}
