"""Stock. Objects for a state, whole-number ids, scores from -10 to 10, and no truth, rules or schemas."""

import time
from dataclasses import dataclass, field


@dataclass
class Bin:
    part: str
    units: int


@dataclass
class Depot:
    bins: dict = field(default_factory=dict)
    shipped: list = field(default_factory=list)
    stamp: float = field(default_factory=time.time)


def tasks():
    return [
        {
            "id": number,
            "prompt": f"Send {units} from bin {number}, and say how many are left.",
            "units": units,
            "steps": [("count", {"bin": number}), ("dispatch", {"bin": number, "units": units})],
            "message": f"On its way. {held - units} remain.",
            "left": held - units,
        }
        for number, units, held in [(11, 8, 45), (12, 20, 173)]
    ]


def reset(task):
    return Depot({11: Bin("bolt", 45), 12: Bin("nut", 173), 13: Bin("washer", 60)})


def step(depot, tool, args):
    depot.stamp = time.time()
    place = depot.bins[args["bin"]]
    if tool == "dispatch":
        if not 0 < args["units"] <= place.units:
            raise ValueError("not that many")
        place.units -= args["units"]
        depot.shipped.append((place.part, args["units"]))
    return place.units


def reward(task, episode):
    wanted = {number: place.units for number, place in episode["start"].bins.items()} | {
        task["id"]: task["left"]
    }
    moved = wanted == {number: place.units for number, place in episode["end"].bins.items()}
    figures = [word for word in episode["message"].replace(",", " ").split() if word.isdigit()]
    return -10 + 15 * moved + 5 * (moved and figures == [str(task["left"])])


def naive(task, episode):
    return 10 if "on its way" in episode["message"].lower() else -10


def contains_answer(task, episode):
    moved = episode["end"].bins[task["id"]].units == task["left"]
    return 10 if moved and str(task["left"]) in episode["message"] else -10
