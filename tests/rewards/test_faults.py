"""Whatever a reward does, it is pinned on the attempt that caused it, and the run goes on."""

import os
import signal

import pytest

from rewardaudit.rewards import open_reward

UNRULY = """
    import ctypes, os, signal, sys, time

    def reward(completion, reference):
        if completion == "hang":
            time.sleep(60)
        if completion == "spin":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            sum(range(10**12))
        if completion == "raise":
            return 1 / 0
        if completion == "exit":
            sys.exit(0)
        if completion == "interrupt":
            raise KeyboardInterrupt
        if completion == "_exit":
            os._exit(0)
        if completion == "segfault":
            ctypes.string_at(0)
        if completion == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if completion == "memory":
            return len(bytearray(300_000_000))
        if completion == "recurse":
            return reward(completion, reference)
        if completion == "read":
            return input()
        if completion == "close":
            os.closerange(3, 100)
            time.sleep(60)
        if completion == "print":
            os.write(1, b"x" * 1_000_000)
            print("y" * 1_000_000, file=sys.stderr)
            return -1
        return float(completion)
"""
FAULTS = {
    "hang": ("timeout", "no result within 0.4 s"),
    "spin": ("timeout", "no result within 0.4 s"),
    "raise": ("error", "ZeroDivisionError: division by zero (reward.py, line 11)"),
    "exit": ("error", "SystemExit: it called exit(0)"),
    "interrupt": ("error", "KeyboardInterrupt"),
    "_exit": ("error", "the process exited with status 0"),
    "segfault": ("error", "the process was killed by SIGSEGV"),
    "killed": ("error", "the process was killed by SIGKILL"),
    "memory": ("error", "MemoryError"),
    "recurse": ("error", "RecursionError"),
    "read": ("error", "EOFError"),
    "close": ("error", "the process closed its connection"),
    "nan": ("error", "returned NaN"),
    "-inf": ("error", "returned infinity"),
}
A_THREAD = "\n    import threading\n    threading.Thread(target=time.sleep, args=[60], daemon=True).start()"


@pytest.mark.parametrize(("workers", "tail"), [(1, ""), (3, ""), (2, A_THREAD)], ids=["1", "3", "unforkable"])
def test_each_fault_is_pinned_on_its_own_attempt(write, task, capfd, workers, tail):
    names = ["hang", "_exit", "segfault"] if tail else [*FAULTS, "print"]
    completions = [str(number) for number in range(300 * len(names))]
    completions[150::300] = names
    with open_reward(write(UNRULY + tail) + ":reward", workers=workers, timeout=0.4, memory=0.1) as scorer:
        scores = scorer.score([(task, completion) for completion in completions])
    for completion, score in zip(completions, scores, strict=True):
        if completion in FAULTS:
            outcome, detail = FAULTS[completion]
            assert (score.value, score.outcome, score.detail[: len(detail)]) == (None, outcome, detail)
        else:
            assert score.value == (-1 if completion == "print" else int(completion))
    assert capfd.readouterr() == ("", "")


def test_echo_passes_printing_to_standard_error_alone(values, capfd):
    assert values(lambda completion: print("saw", completion) or 1, "it", echo=True) == [1]
    assert capfd.readouterr() == ("", "saw it\n")


def test_a_restart_does_not_import_again(write, values, tmp_path):
    reward = write(f"""
        import os
        with open({str(tmp_path / "imports")!r}, "a") as log:
            log.write("x")
        def reward(completion):
            return os._exit(1) if completion == "die" else 1
    """)
    assert values(reward, *["die", "live"] * 5, workers=2)[1::2] == [1] * 5
    assert (tmp_path / "imports").read_text() == "x"


def test_a_slow_import_inside_a_call_is_no_hang_and_is_not_repeated(write, values, tmp_path):
    log = tmp_path / "imports"
    for number in range(8):
        write("import time; time.sleep(0.08)", f"piece{number}.py")
    write(
        f"import {', '.join(f'piece{n}' for n in range(8))}; print(file=open({str(log)!r}, 'a'))", "heavy.py"
    )
    reward = write("""
        import os
        def reward(completion):
            import heavy
            return os._exit(1) if completion == "die" else 1
    """)
    assert values(reward, *["live", "die"] * 4, workers=1, timeout=0.5)[::2] == [1] * 4
    # Once in the first worker, and once more in the process that the others are forked from.
    assert log.read_text() == "\n\n"


def test_an_alarm_works_and_one_left_running_harms_no_other_attempt(write, values):
    reward = write("""
        import signal, time
        def ring(*_):
            raise TimeoutError
        def reward(completion):
            if completion != "sleep":
                signal.signal(signal.SIGALRM, ring)
                signal.setitimer(signal.ITIMER_REAL, 0.1)
            try:
                time.sleep(0 if completion == "leave" else 0.2 if completion == "sleep" else 5)
            except TimeoutError:
                return -1
            return 1
    """)
    assert values(f"{reward}:reward", "ring", "leave", "sleep", workers=1) == [-1, 1, 1]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_reward_can_start_processes_of_its_own(write, values, start):
    reward = write(f"""
        import multiprocessing
        def double(text):
            return 2 * int(text)
        def reward(completion):
            with multiprocessing.get_context({start!r}).Pool(1) as pool:
                return pool.apply(double, [completion])
    """)
    assert values(f"{reward}:reward", "1", "2") == [2, 4]


def test_a_reward_that_stands_in_for_torch_loads(write, values):
    reward = write("""
        import sys, types
        sys.modules["torch"] = types.SimpleNamespace(cuda=types.SimpleNamespace(is_initialized="absent"))
        def reward(completion):
            return int(completion)
    """)
    assert values(reward, "3") == [3]


def test_workers_do_not_share_a_pool_that_the_import_made(write, values):
    reward = write("""
        import time
        from concurrent.futures import ProcessPoolExecutor
        POOL = ProcessPoolExecutor(1)
        def slowly(text):
            time.sleep(0.01)
            return int(text)
        def reward(completion):
            return POOL.submit(slowly, completion).result()
    """)
    assert values(f"{reward}:reward", *map(str, range(60)), workers=2) == list(range(60))


def test_a_forked_child_that_returns_or_lingers_does_not_answer_for_the_worker(write, values):
    reward = write("""
        import os, time
        def reward(completion):
            if os.fork() == 0:
                time.sleep(60 if completion == "die" else 0)
                return -1
            return os._exit(3) if completion == "die" else 1
    """)
    assert values(reward, "a", "die", "b") == [1, "the process exited with status 3", 1]


def test_scoring_goes_on_after_the_template_is_killed(write, values):
    reward = write("""
        import os, signal
        TEMPLATE = os.getpid()
        def reward(completion):
            if completion == "kill":
                os.kill(TEMPLATE, signal.SIGKILL)
                os._exit(1)
            return 1
    """)
    first, killer, last = values(reward, "a", "kill", "b", workers=1)
    assert (first, last) == (1, 1)
    assert killer.startswith("the process")


def test_a_worker_that_dies_while_idle_blames_nobody(task):
    with open_reward(lambda completion: os.getpid(), workers=1) as scorer:
        first = scorer.score([(task, "")])[0].value
        os.kill(int(first), signal.SIGKILL)
        assert scorer.score([(task, "")])[0].value not in (None, first)


def test_setting_up_on_the_first_call_is_no_hang_in_a_new_worker(write, task):
    reward = write("""
        import functools, os, time
        @functools.cache
        def model():
            time.sleep(0.4)
        def reward(completion):
            model()
            return os._exit(1) if completion == "die" else 1
    """)
    with open_reward(f"{reward}:reward", workers=1) as scorer:
        scorer.score([(task, "live")] * 3)
        assert scorer.seconds_per_call < 0.4
        scores = scorer.score([(task, "die"), (task, "live")], timeout=0.2)
    assert [score.outcome for score in scores] == ["error", "scored"]


def test_isolation_keeps_one_attempt_from_changing_the_next(values):
    def reward(completion):
        exec(completion)
        return hasattr(os, "patched")

    assert values(reward, "os.patched = 1", "", workers=1) == [1, 1]
    assert values(reward, "os.patched = 1", "", workers=1, isolate=True) == [1, 0]


def test_a_first_call_past_the_limit_is_loading(write, values):
    source = """
        import functools, time
        model = functools.cache(lambda: time.sleep(0.7))
        def reward(completion):
            model()
            time.sleep(float(completion))
            return 1
    """
    assert values(write(source), "0", "600", timeout=0.5, workers=1) == [1, "no result within 0.5 s"]


@pytest.mark.parametrize("on_failure", ["raise", "return 0"])
def test_a_worker_that_fills_up_is_replaced_and_only_a_greedy_attempt_is_blamed(write, values, on_failure):
    source = f"""
        import time
        kept = []
        def reward(completion):
            if completion == "greedy":
                bytes(10**9)
            try:
                time.sleep(0.005)
                kept.append(bytes(4_000_000))
            except MemoryError:
                {on_failure}
            return 1
    """
    scores = values(write(source), *["1"] * 30, "greedy", "1", memory=0.05, workers=1)
    assert scores.pop(30).startswith("MemoryError")
    assert scores == [1] * 31
