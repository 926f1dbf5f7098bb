"""Finds an image on this machine that has awk, and names it in settings.toml as the tasks' base image."""

import json
import sys
from pathlib import Path

from rewardaudit import AuditError
from rewardaudit.workers.containers.processes import MachineProcesses
from rewardaudit.workers.containers.program import BuildOptions, ContainerProgram


def main() -> None:
    try:
        engine = ContainerProgram(MachineProcesses(), BuildOptions())
    except AuditError as error:
        sys.exit(str(error))
    _, listed = engine.call("images", "--format", "{{.Repository}}:{{.Tag}}")
    # The oldest is likeliest to be a plain base.
    for image in reversed(listed.decode().split()):
        if "<none>" not in image and engine.has_file(image, "/usr/bin/awk"):
            settings = f"[tool.rewardaudit.tasks]\nbase-image = {json.dumps(image)}\noffline = true\n"
            Path("settings.toml").write_text(settings)
            print(f"Using {image}.")
            return
    sys.exit(f"This demo needs a small Linux image. Fetch one first, as with `{engine.name} pull debian`.")


if __name__ == "__main__":
    main()
