"""The script that the reward's interpreter is given.

That interpreter need not have our dependencies, and may have another release of this package. So the
package is put under a private name, with none of the `__init__` files that could import them.
"""

if __name__ == "__main__":
    import os
    import sys
    from importlib import import_module
    from types import ModuleType

    runtime = os.path.dirname(os.path.abspath(__file__))
    # Python put this folder on the path, where its modules would hide the user's.
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(runtime)]
    root = os.path.dirname(os.path.dirname(runtime))
    for parts in ([], ["workers"], ["inference"]):
        name = ".".join(["_rewardaudit", *parts])
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = [os.path.join(root, *parts)]
    import_module("_rewardaudit.workers.runtime.supervisor").supervise(*map(int, sys.argv[1:]))
