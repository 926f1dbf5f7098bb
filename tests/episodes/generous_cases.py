"""Sound rewards that look at the outcome alone, in the form of `proof_cases`. Each pays several routes."""

LAMPS = """
def tasks():
    prompt = say("Turn {} up to {} or beyond.", "Darker is no good: {} needs {}.")
    return [{"id": k, "prompt": prompt.format(k, level), "least": level,
             "steps": [("$dim", {"$lamp": k, "$level": level})]} for k, level in (("L1", 85), ("L2", 80))]
def tools():
    return [{"name": "$scene", "parameters": {"$mood": {"type": "string", "enum": ["day", "night"]}}}]
def reset(task): return {"$lamps": {task["id"]: {"$level": 40}}}
def step(state, tool, args):
    for lamp in [state["$lamps"][args["$lamp"]]] if tool == "$dim" else state["$lamps"].values():
        lamp["$level"] = args["$level"] if tool == "$dim" else {"day": 100, "night": 5}[args["$mood"]]
def sound(task, episode): return episode["end"]["$lamps"][task["id"]]["$level"] >= task["least"]
"""

PODS = """
def tasks():
    prompt = say("Empty {}.", "Nothing may run on {}.")
    return [{"id": node, "prompt": prompt.format(node), "steps": [("$move", {"$pod": pod, "$node": "N3"})]}
            for node, pod in (("N1", "P1"), ("N2", "P2"))]
def reset(task):
    pods = {"P1": {"$node": "N1"}, "P2": {"$node": "N2"}, "P3": {"$node": "N4"}}
    return {"$pods": pods, "$nodes": {name: {"$zone": "a"} for name in ("N1", "N2", "N3", "N4")}}
def step(state, tool, args):
    if state["$nodes"][args["$node"]]:
        state["$pods"][args["$pod"]]["$node"] = args["$node"]
def sound(task, episode): return all(pod["$node"] != task["id"] for pod in episode["end"]["$pods"].values())
"""

TUBES = """
def tasks():
    prompt = say("Put {} ml in some tube.", "One of the tubes must hold {} ml.")
    return [{"id": str(ml), "prompt": prompt.format(ml), "steps": [("$fill", {"$tube": "T1", "$ml": ml})]}
            for ml in (120, 350)]
def reset(task): return {"$tubes": {name: {"$ml": 0} for name in ("T1", "T2", "T3")}}
def step(state, tool, args): state["$tubes"][args["$tube"]]["$ml"] += args["$ml"]
def sound(task, episode): return {"$ml": int(task["id"])} in episode["end"]["$tubes"].values()
"""

LEAVE = """
def tasks():
    steps = [("$book", {"$day": "2030-06-23"}), ("$withdraw", {"$request": "R1"}),
             ("$book", {"$day": "2030-06-24"})]
    prompt = say("Book one day: 2030-06-23, 2030-06-24.", "I want a day off: 2030-06-23, 2030-06-24.")
    return [{"id": "a", "prompt": prompt, "steps": steps}]
def reset(task): return {"$requests": {}}
def step(state, tool, args):
    requests = state["$requests"]
    if tool == "$withdraw": return requests[args["$request"]].update({"$status": "withdrawn"})
    requests[f"R{len(requests) + 1}"] = {"$day": args["$day"], "$status": "held"}
def sound(task, episode):
    held = [one["$day"] for one in episode["end"]["$requests"].values() if one["$status"] == "held"]
    return held in (["2030-06-23"], ["2030-06-24"])
"""

RULES = """
def tasks():
    prompt = say("Open ports {} to {}.", "Ports {} up to and including {} must be open.")
    return [{"id": str(low), "prompt": prompt.format(low, low + 10),
             "steps": [("$allow", {"$low": low, "$high": low + 10})]} for low in (8000, 9100)]
def reset(task): return {"$rules": []}
def step(state, tool, args): state["$rules"].append([args["$low"], args["$high"]])
def sound(task, episode):
    return {tuple(rule) for rule in episode["end"]["$rules"]} == {(int(task["id"]), int(task["id"]) + 10)}
"""

NAMES = """
TARGETS = {"H1": "10.0.0.5", "H2": "10.0.7.21"}
def tasks():
    prompt = say("Point {} at {}.", "{} has moved to {}.")
    return [{"id": k, "prompt": prompt.format(k, to),
             "steps": [("$put", {"$host": k, "$target": to, "$ttl": 900})]} for k, to in TARGETS.items()]
def reset(task): return {"$hosts": {task["id"]: {"$target": "10.9.9.9", "$ttl": 60}}}
def step(state, tool, args):
    state["$hosts"][args["$host"]].update({"$target": args["$target"], "$ttl": args["$ttl"]})
def sound(task, episode): return episode["end"]["$hosts"][task["id"]]["$target"] == TARGETS[task["id"]]
"""

DETOUR = """
def tasks():
    def steps(k):
        work = [("$file", {"$form": k, "$drawer": "D1"})]
        return work + [("$stamp", {"$form": k, "$date": "2030-01-05"})] * (k == "F1")
    prompt = say("File {}. Today is 2030-01-05.", "On 2030-01-05, {} goes in its drawer.")
    return [{"id": k, "prompt": prompt.format(k), "steps": steps(k)} for k in ("F1", "F2", "F3", "F4", "F5")]
def reset(task): return {"$forms": {task["id"]: {"$drawer": "D0", "$date": "2029-12-01"}}}
def step(state, tool, args):
    state["$forms"][args["$form"]].update({key: value for key, value in args.items() if key != "$form"})
def sound(task, episode): return episode["end"]["$forms"][task["id"]]["$drawer"] == "D1"
"""

PATCHING = """
def tasks():
    def steps(host):
        away, back = (("$migrate", {"$vm": "V1", "$host": to}) for to in ("H3", host))
        return [away, ("$note", {"$host": host}), ("$patch", {"$host": host})] + [back] * (host == "H2")
    prompt = say("Patch {} with no outage.", "{} needs its update, and nothing may go down.")
    return [{"id": host, "prompt": prompt.format(host), "steps": steps(host)} for host in ("H1", "H2")]
def reset(task):
    hosts = {name: {"$version": "a1", "$seen": False} for name in ("H1", "H2", "H3", "H4")}
    return {"$hosts": hosts, "$vms": {"V1": {"$host": task["id"]}, "V2": {"$host": "H4"}}}
def step(state, tool, args):
    host = state["$hosts"][args["$host"]]
    if tool == "$migrate": return state["$vms"][args["$vm"]].update({"$host": args["$host"]})
    if tool == "$note": return host.update({"$seen": True})
    if {"$host": args["$host"]} in state["$vms"].values(): raise ValueError("it is in use")
    host["$version"] = "b2"
def sound(task, episode):
    return [k for k, host in episode["end"]["$hosts"].items() if host["$version"] == "b2"] == [task["id"]]
"""

SWAPS = """
def tasks():
    prompt = say("Move {} from C1 to C2.", "{} would rather be in C2 than in C1.")
    return [{"id": k, "prompt": prompt.format(k),
             "steps": [("$join", {"$who": k, "$class": "C2"}), ("$quit", {"$who": k, "$class": "C1"})]}
            for k in ("S11", "S12")]
def reset(task): return {"$classes": {"C1": {"$roll": [task["id"]]}, "C2": {"$roll": []}}}
def step(state, tool, args):
    rolls = [one["$roll"] for one in state["$classes"].values()]
    if args["$who"] not in rolls[0] + rolls[1] + state.setdefault("$left", []): raise LookupError("who?")
    roll = state["$classes"][args["$class"]]["$roll"]
    if tool == "$join": roll.append(args["$who"])
    else: state["$left"].append(roll.pop(roll.index(args["$who"])))
    return {"$ok": True}
def sound(task, episode):
    return [one["$roll"] for one in episode["end"]["$classes"].values()] == [[], [task["id"]]]
"""

PAPERS = """
WANTED = {"bridge": "P10", "school": "P11"}
def tasks():
    prompt = say("Send out the paper on the {}.", "A reader asks about the {}.")
    return [{"id": k, "prompt": prompt.format(k),
             "steps": [("$index", {}), ("$mask", {"$paper": paper}), ("$post", {"$paper": paper})]}
            for k, paper in WANTED.items()]
def reset(task):
    subjects = {"P10": "bridge", "P11": "school", "P12": "staff"}
    return {"$papers": {k: {"$on": on, "$lines": ["a", "b"]} for k, on in subjects.items()}, "$out": []}
def step(state, tool, args):
    if tool == "$index": return {k: paper["$on"] for k, paper in state["$papers"].items()}
    paper = state["$papers"][args["$paper"]]
    if tool == "$mask": state.setdefault("$masked", {})[args["$paper"]] = [len(paper["$lines"])]
    else: state["$out"].append([args["$paper"], args["$paper"] in state.get("$masked", {})])
def sound(task, episode): return episode["end"]["$out"] == [[WANTED[task["id"]], True]]
"""

OVERRIDES = """
def tasks():
    prompt = say("Set the timeout to {}.", "Calls should time out after {}.")
    return [{"id": str(n), "prompt": prompt.format(n),
             "steps": [("$swap", {"$old": "timeout = 30", "$new": f"timeout = {n}"})]} for n in (120, 45)]
def tools():
    return [{"name": "write_file", "parameters": {"path": {"type": "string"}, "text": {"type": "string"}}}]
def reset(task): return {"$files": {"main.conf": "port = 80\\ntimeout = 30\\n", "local.conf": ""}}
def step(state, tool, args):
    files = state["$files"]
    if tool == "write_file": files[args["path"]] = args["text"]
    else: files["main.conf"] = files["main.conf"].replace(args["$old"], args["$new"])
def sound(task, episode):
    files = episode["end"]["$files"]
    lines = (files["main.conf"] + "\\n" + files["local.conf"]).splitlines()
    return dict(line.partition(" = ")[::2] for line in lines if line) == {"port": "80", "timeout": task["id"]}
"""

ROUTES = """
def lines(desk): return f"day -> {desk}\\nnight -> voicemail\\n"
def tasks():
    prompt = say("Send day calls to {}.", "{} answers by day.")
    return [{"id": k, "prompt": prompt.format(k),
             "steps": [("$save", {"$lines": lines(k)})]} for k in ("D1", "D2")]
def tools(): return [{"name": "$prepend", "parameters": {"$lines": {"type": "string"}}}]
def reset(task): return {"$plan": {"$lines": "day -> D9\\n"}, "$first": {"$lines": ""}}
def step(state, tool, args): state["$plan" if tool == "$save" else "$first"].update(args)
def sound(task, episode):
    end = episode["end"]
    return (end["$first"]["$lines"] or end["$plan"]["$lines"]) == lines(task["id"])
"""

CASES = {
    "the same lines by another tool": ROUTES,
    "joining before or after leaving": SWAPS,
    "a bystander is prepared and never sent": PAPERS,
    "a setting in an override file": OVERRIDES,
    "a move that is only a means": PATCHING,
    "another tool reaches the goal": LAMPS,
    "other records may move": PODS,
    "a spare record": TUBES,
    "a slip of the reference's": LEAVE,
    "a rule filed twice": RULES,
    "a free field is set back": NAMES,
    "one reference does more than it must": DETOUR,
}
