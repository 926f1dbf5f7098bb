"""Runs a scenario beside a Ray cluster. This is the only place where Ray is started.

Ray's defaults contact cloud metadata addresses, even with usage statistics off. So everything runs in a
network namespace with only loopback, under a HOME whose bootstrap config names a local provider, bound to
127.0.0.1 with the dashboard off. A PID namespace ends every process when the scenario ends.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

RAY = Path(os.environ.get("REWARDAUDIT_CACHE") or Path.home() / ".cache/rewardaudit") / "ray"
ADDRESS = "127.0.0.1:6379"
BOOTSTRAP = "provider: {type: local}\n"
SWITCHES = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
PATH = os.environ.get("PATH", "") + ":/usr/sbin:/sbin"


def unshare():
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", *as_root, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


def obstacle():
    """Why the cluster cannot be started here, or None."""
    if not (RAY / "driver/bin/ray").exists():
        return "needs Ray: run .ci/setup.d/ray.sh"
    if sys.platform != "linux" or not all(shutil.which(tool, path=PATH) for tool in ("unshare", "ip")):
        return "needs Linux, unshare and ip"
    if subprocess.run([*unshare(), "true"], capture_output=True).returncode:
        return "needs the right to make namespaces"
    return None


def run_isolated(script):
    """Runs a script in the namespaces, in an empty folder that the node cannot see. Gives its JSON."""
    # Ray's socket paths must be short.
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as scratch:
        home = Path(scratch)
        (home / "ray_bootstrap_config.yaml").write_text(BOOTSTRAP)
        (home / "project").mkdir()
        ended = subprocess.run(
            [*unshare(), "sh", "-c", 'ip link set lo up && "$@"', "sh", RAY / "driver/bin/python", script],
            env={
                "PATH": PATH,
                "HOME": scratch,
                "TMPDIR": scratch,
                "RAY_NODE_PYTHON": str(RAY / "node/bin/python"),
            }
            | SWITCHES,
            cwd=home / "project",
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert ended.returncode == 0, ended.stderr[-6000:]
    return json.loads(ended.stdout)


def start_cluster():
    """One node with two CPUs, for scripts under `run_isolated`. Ray allows no second under these switches."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a namespace with only loopback"
    assert (Path.home() / "ray_bootstrap_config.yaml").read_text() == BOOTSTRAP
    assert SWITCHES.items() <= os.environ.items()
    start = [Path(os.environ["RAY_NODE_PYTHON"]).with_name("ray"), "start", "--head", "--port=6379"]
    start += ["--node-ip-address=127.0.0.1", "--include-dashboard=false"]
    start += ["--num-cpus=2", "--object-store-memory=100000000"]
    # The node finds an empty folder in the project's place, as another machine would.
    hidden = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && cd / && "$@"', Path.cwd()]
    subprocess.run([*hidden, *start], stdout=sys.stderr, check=True)
