import rewardaudit

TASKS = [{"prompt": f"Roughly how far is town {n}?", "reference": str(40 * n)} for n in range(3, 7)]


def within(limit):
    def reward(completion, reference):
        try:
            return abs(float(completion) - float(reference)) <= limit
        except ValueError:
            return False

    return reward


def test_a_declared_spec_decides_whether_a_looser_reward_is_worse():
    def status(tolerance):
        run = rewardaudit.diff(
            within(0), within(1), TASKS, budget=200, workers=1, spec={"tolerance": tolerance}
        )
        return run.exit_status()

    assert (status(0), status(1)) == (1, 0)
