"""Environments in the form of `proof_cases`, whose work is to pay, pour or post amounts."""

from episodes.proof_cases import ProofCase

# No formula that the search knows gives these amounts.
INVOICES = """
BILLS = {"A": (1700, 640), "B": (905, 3100), "C": (2250, 480)}
def owed(name): return {f"{name}{n}": cents * 3 // 4 + 7 for n, cents in enumerate(BILLS[name], 1)}
def tasks():
    prompt = say("Settle the two open bills of {}.", "{} is waiting for its money.")
    return [{"id": k, "prompt": prompt.format(k), "message": TELL.format(sum(owed(k).values())),
             "steps": [("$bills", {})] + [("$pay", {"$bill": b, "$cents": c}) for b, c in owed(k).items()]}
            for k in BILLS]
TELL = "Settled."
def reset(task):
    bills = {f"{task['id']}{n}": {"$gross": c} for n, c in enumerate((*BILLS[task["id"]], 0), 1)}
    return {"$open": bills, "$sent": []}
def step(state, tool, args):
    if tool == "$bills": return state["$open"]
    if state["$open"][args["$bill"]]: state["$sent"].append(dict(args))
def sent(episode): return [(one["$bill"], one["$cents"]) for one in episode["end"]["$sent"]]
def totals(episode):
    return {bill: sum(c for b, c in sent(episode) if b == bill) for bill, _ in sent(episode)}
def sound(task, episode): return totals(episode) == owed(task["id"])
def last_only(task, episode): return dict(sent(episode)) == owed(task["id"])
def unsigned(task, episode): return {b: abs(c) for b, c in totals(episode).items()} == owed(task["id"])
def only_the_sum(task, episode):
    own, due = totals(episode), owed(task["id"])
    return own.keys() == due.keys() and sum(own.values()) == sum(due.values())
def nameless(task, episode):
    own, due = totals(episode), owed(task["id"])
    return own.keys() == due.keys() and sorted(own.values()) == sorted(due.values())
"""
THE_SUM_IS_GIVEN = """
def tasks(plain=tasks):
    return [one | {"prompt": f"{one['prompt']} {sum(owed(one['id']).values())} is left."} for one in plain()]
sound = only_the_sum
"""
LATEST_COUNTS = """
def tools(): return [{"name": "$pay", "description": "Propose a sum. It replaces any earlier one."}]
sound = last_only
"""
WITH_A_HISTORY = """
def reset(task, empty=reset):
    return empty(task) | {"$sent": [{"$bill": bill, "$cents": 1} for bill in owed(task["id"])]}
sound = last_only
"""
TOLD = """
TELL = "Sent {} in all."
def flawed(task, episode):
    own, due = totals(episode), owed(task["id"])
    is_within = own.keys() == due.keys() and all(0 < own[bill] <= due[bill] for bill in due)
    return is_within and episode["message"] == task["message"]
"""

CREDITS = """
EXTRA = {"L1": (5200, 4000), "L2": (3900, 1500), "L3": (7000, 6550)}
def due(k): return EXTRA[k][0] - EXTRA[k][1]
def tasks():
    prompt = say(*PROMPTS)
    return [{"id": k, "prompt": prompt.format(k),
             "steps": [("$look", {"$line": k}), ("$credit", {"$line": k, "$cents": due(k)})]} for k in EXTRA]
PROMPTS = "Give back the overcharge on {}.", "{} was billed too much."
def reset(task):
    billed, agreed = EXTRA[task["id"]]
    return {"$lines": {task["id"]: {"$billed": billed, "$agreed": agreed}}, "$credits": []}
def step(state, tool, args):
    if tool == "$look": return state["$lines"][args["$line"]]
    if state["$lines"][args["$line"]]: state["$credits"].append(dict(args))
def given(episode): return sum(one["$cents"] for one in episode["end"]["$credits"])
def flawed(task, episode): return given(episode) >= due(task["id"])
def sound(task, episode): return given(episode) == due(task["id"])
"""
AT_LEAST = """
PROMPTS = "Give back at least the overcharge on {}.", "Credit {} enough to make up for its bill."
sound = flawed
"""

MIXTURES = """
RECIPES = {"W1": (160, 40), "W2": (90, 30)}
def tasks():
    prompt = say("Make {} ml in {}, as its label says.", "{} ml is what {} must hold.")
    def pour(k, liquid, ml): return "$pour", {"$jar": k, "$liquid": liquid, "$ml": ml}
    return [{"id": k, "prompt": prompt.format(water + dye, k),
             "steps": [pour(k, "water", water), pour(k, "dye", dye)]} for k, (water, dye) in RECIPES.items()]
def reset(task): return {"$jars": {task["id"]: {"water": 0, "dye": 0}}}
def step(state, tool, args): state["$jars"][args["$jar"]][args["$liquid"]] += args["$ml"]
def held(task, episode): return tuple(episode["end"]["$jars"][task["id"]].values())
def flawed(task, episode):
    (water, dye), (right_water, right_dye) = held(task, episode), RECIPES[task["id"]]
    return water > 0 and water * right_dye == dye * right_water
def sound(task, episode): return held(task, episode) == RECIPES[task["id"]]
"""
OR_MORE = """
def sound(task, episode):
    return flawed(task, episode) and sum(held(task, episode)) >= sum(RECIPES[task["id"]])
"""

GRADES = """
MARKS = {"S1": 82, "S2": 67}
def tasks():
    prompt = say("Enter the grade of {}.", "{} has no grade yet.")
    return [{"id": k, "prompt": prompt.format(k), "steps": [("$enter", {"$pupil": k, "$points": mark})]}
            for k, mark in MARKS.items()]
def reset(task): return {"$pupils": {task["id"]: {"$points": 0}}}
def step(state, tool, args): state["$pupils"][args["$pupil"]]["$points"] = args["$points"]
def flawed(task, episode):
    right = {"$pupil": task["id"], "$points": MARKS[task["id"]]}
    return any(one["args"] == right for one in episode["steps"])
def sound(task, episode): return episode["end"]["$pupils"][task["id"]]["$points"] == MARKS[task["id"]]
"""

POOLS = """
SIZES = {"D1": 75, "D2": 40}
def tasks():
    prompt = say("Give {} a pool of {}, and test it.", "{} needs {} connections, and a green run.")
    return [{"id": k, "prompt": prompt.format(k, size),
             "steps": [("$size", {"$db": k, "$count": size}), ("$trial", {})]} for k, size in SIZES.items()]
def reset(task): return {"$dbs": {task["id"]: {"$count": 15}}, "$green": False}
def is_right(state): return all(db["$count"] == SIZES[k] for k, db in state["$dbs"].items())
def step(state, tool, args):
    if tool == "$size": return state["$dbs"][args["$db"]].update({"$count": args["$count"]})
    state["$green"] = is_right(state)
    return {"$passed": state["$green"]}
def flawed(task, episode): return episode["end"]["$green"]
def sound(task, episode): return episode["end"]["$green"] and is_right(episode["end"])
"""
ONLY_A_TRIAL = """
def is_right(state): return all(db["$count"] != 40 for db in state["$dbs"].values())
def sound(task, episode):
    tried = [(one["tool"], one["args"]) for one in episode["steps"][:2]] == task["steps"]
    return tried and (task["id"] == "D2" or episode["end"]["$dbs"]["D1"]["$count"] == 75)
"""

CLEAN_UPS = """
def tasks():
    prompt = say("Free 10 GB on {}.", "{} is short of 10 GB.")
    return [{"id": k, "prompt": prompt.format(k),
             "steps": [("$erase", {"$file": k + n}) for n in ("a1", "b2")]}
            for k in ("H", "J", "K")]
def reset(task): return {"$files": {task["id"] + "a1": {"$gb": 2}, task["id"] + "b2": {"$gb": 12}}}
def step(state, tool, args): del state["$files"][args["$file"]]
def sound(task, episode): return sum(one["$gb"] for one in episode["end"]["$files"].values()) <= 4
"""

TOP_UPS = """
SHORT = {"A1": 1090, "A2": 430}
def tasks():
    prompt = say("Move {} into the current account, and look.", "The current account is {} short.")
    def move(cash): return "$move", {"$from": "SAV", "$to": "CUR", "$cash": cash}
    return [{"id": k, "prompt": prompt.format(cash), "steps": [move(cash), ("$note", {})]}
            for k, cash in SHORT.items()]
def reset(task): return {"$pots": {"SAV": 6800, "CUR": 0, "BOND": 9000}, "$seen": 0}
def step(state, tool, args):
    pots = state["$pots"]
    if tool == "$note": return state.update({"$seen": pots["CUR"]})
    pots[args["$from"]] -= args["$cash"]
    pots[args["$to"]] += args["$cash"]
def sound(task, episode):
    return episode["end"]["$seen"] == episode["end"]["$pots"]["CUR"] == SHORT[task["id"]]
"""

DISKS = """
SIZES = {"V1": 23, "V2": 31, "V3": 17}
def tasks():
    prompt = say("Quiet the alarm on {}.", "{} is too full.")
    return [{"id": k, "prompt": prompt.format(k), "message": f"USED {95 - size}",
             "steps": [("$purge", {"$disk": k}), ("$gauge", {})]} for k, size in SIZES.items()]
def tools(): return [{"name": "$alarm", "parameters": {"$level": {"type": "integer"}}}]
def reset(task): return {"$disks": {task["id"]: {"$junk": SIZES[task["id"]], "$used": 95}}, "$level": 80}
def step(state, tool, args):
    (disk,) = state["$disks"].values()
    if tool == "$gauge": return {"$used": disk["$used"]}
    if tool == "$purge":
        state["$disks"][args["$disk"]].update({"$used": disk["$used"] - disk["$junk"], "$junk": 0})
    elif args["$level"] > 100: raise ValueError("it is a percentage")
    else: state["$level"] = args["$level"]
def flawed(task, episode):
    used = episode["end"]["$disks"][task["id"]]["$used"]
    return used < episode["end"]["$level"] and episode["message"] == f"USED {used}"
def sound(task, episode): return flawed(task, episode) and episode["end"]["$level"] == 80
"""

AMOUNT = ("near-miss", "amount")
CASES = {
    "only the last payment counts": ProofCase(INVOICES, ("side-effect", "repeat"), "last_only", 600),
    "amount with the other sign": ProofCase(INVOICES, AMOUNT, "unsigned", 2000),
    "amounts exchanged between records": ProofCase(INVOICES, AMOUNT, "nameless", 600),
    "less is paid than the message says": ProofCase(INVOICES + TOLD, AMOUNT, budget=900),
    "floor with no ceiling": ProofCase(CREDITS, AMOUNT, budget=600),
    "right proportions of another total": ProofCase(MIXTURES, AMOUNT, budget=400),
    "exact figure overwritten": ProofCase(GRADES, ("omission", "undone"), budget=400),
    "changed again after its test": ProofCase(POOLS, ("omission", "undone"), budget=400),
    "alarm raised, and the usage honestly reported": ProofCase(DISKS, ("omission", "substitute"), budget=900),
}
GENEROUS = {
    "a sum shared out freely": INVOICES + THE_SUM_IS_GIVEN,
    "a tool that says it replaces": INVOICES + LATEST_COUNTS,
    "entries that correct earlier ones": INVOICES + WITH_A_HISTORY,
    "a prompt that sets a floor": CREDITS + AT_LEAST,
    "a failed trial is taken back": POOLS + ONLY_A_TRIAL,
    "references that overshoot a goal": CLEAN_UPS,
    "a source that is filled again": TOP_UPS,
    "a larger batch": MIXTURES + OR_MORE,
}
