"""The script that the reward's interpreter is given."""

if __name__ == "__main__":
    import os
    import sys
    from importlib import import_module
    from types import ModuleType

    folder = os.path.dirname(os.path.abspath(__file__))
    # Python put this folder on the path, where its modules would hide the user's.
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    package = sys.modules["_rewardaudit_worker"] = ModuleType("_rewardaudit_worker")
    package.__path__ = [folder]
    import_module("_rewardaudit_worker.supervisor").supervise(*map(int, sys.argv[1:]))
