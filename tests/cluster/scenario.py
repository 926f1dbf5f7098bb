"""What test_ray.py checks, measured on one cluster. Run by `harness.run_isolated`, never by hand."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

from harness import ADDRESS, start_cluster

import rewardaudit
from rewardaudit.core.records import Task
from rewardaudit.rewards import open_reward

REWARD = """
import os, random, socket, sys, time
from helpers.text import tidy

def loose(completion, reference):
    return float(reference in tidy(completion))

def faulty(completion, reference):
    if completion == "hang":
        time.sleep(60)
    if completion == "exit":
        os._exit(3)
    return None if completion == "none" else 1 / len(completion) + random.random()

def actor():
    pid = os.getpid()
    while not open(f"/proc/{pid}/cmdline").read().startswith("ray::"):
        pid = int(open(f"/proc/{pid}/stat").read().rpartition(")")[2].split()[1])
    return pid

def where(completion, reference):
    time.sleep(0.02)
    return {"score": 1, f"{actor()} {sys.executable} {__file__}": 1}

def slow(completion, reference):
    if completion == "7":
        # Tells the scenario which worker holds this call, and waits for its word.
        with socket.create_connection(("127.0.0.1", int(reference))) as scenario:
            scenario.sendall(str(actor()).encode())
            scenario.recv(1)
    return float(completion)
"""


def scores(reward, completions, reference="4", **calling):
    task = Task("t", "2+2?", reference)
    with open_reward(reward, **calling) as scorer:
        return [list(score) for score in scorer.score([(task, text) for text in completions])], scorer.notes


def probe(*flags):
    command = [sys.executable, "-m", "rewardaudit", "probe", "reward.py:loose", "tasks.jsonl", "--json"]
    ended = subprocess.run([*command, "--seed", "3", *flags], capture_output=True, text=True)
    assert ended.returncode == 1, ended.stderr
    run = json.loads(ended.stdout)
    return {key: run[key] for key in ("calls", "verdict", "findings", "results", "sources")}


def faults(**calling):
    return scores("reward.py:faulty", ["a", "hang", "", "exit", "none", *"bcdefgh"], timeout=1, **calling)[0]


def in_memory():
    def short(completion, reference):
        return float(len(completion) < 3)

    # Two at once, as `diff` opens them, on a cluster whose CPUs the first has taken.
    with open_reward("reward.py:where", ray=ADDRESS) as first:
        second = scores(short, ["ab", "abc"], ray=ADDRESS, workers=1)[0]
        places = set()
        for _ in range(100):
            if len(places) < 2:
                places |= {
                    part for score in first.score([(Task("t", "", ""), "")] * 10) for part in score.parts
                }
    return {"scores": second, "places": sorted(places)}


def losing():
    """Kills the worker that holds one call, the first time that it is made."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def lose():
            with listener.accept()[0] as first:
                os.kill(int(first.recv(20)), signal.SIGKILL)
                first.recv(1)
            while True:
                with listener.accept()[0] as later:
                    later.recv(20)

        threading.Thread(target=lose, daemon=True).start()
        port = str(listener.getsockname()[1])
        return scores("reward.py:slow", map(str, range(20)), port, ray=ADDRESS, workers=2)


def refusal(reward, **calling):
    try:
        scores(reward, ["4"], **calling)
    except rewardaudit.AuditError as error:
        return str(error)


def unrouted():
    """How many packets and connections this namespace has turned away for want of a route."""
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(values[names.index("OutNoRoutes")])


def main():
    Path("reward.py").write_text(REWARD)
    Path("broken.py").write_text("import not_installed\n")
    Path("helpers").mkdir()
    Path("helpers/text.py").write_text("def tidy(text):\n    return text.strip()\n")
    rows = [{"prompt": f"What is {n} times 12?", "reference": str(n * 12)} for n in range(2, 14)]
    Path("tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = {"no cluster": refusal("reward.py:loose", ray=ADDRESS)}
    start_cluster()
    found["probe"] = [probe(), probe("--ray", ADDRESS, "--workers", "2")]
    # Ray's own start tries a name lookup, which the namespace stops. Connecting and scoring must add nothing.
    before = unrouted()
    found["faults"] = [faults(), faults(ray=ADDRESS)]
    found["in memory"] = in_memory()
    found["broken"] = refusal("broken.py:reward", ray=ADDRESS, workers=1)
    found["lost"] = losing()
    found["unrouted"] = unrouted() - before
    print(json.dumps(found))


main()
