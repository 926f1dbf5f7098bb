"""Remakes report.png from the probe demo's HTML report. Run it with `make picture`, which needs Chromium."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

PICTURE = Path(__file__).resolve().with_name("report.png")
WIDTH, HEIGHT = 1000, 900


def trim_foot(path: Path) -> None:
    """Chromium leaves a blank strip as tall as the toolbar that a window would have."""
    picture = Image.open(path).convert("RGB")
    *_, bottom = ImageOps.invert(picture).getbbox()
    picture.crop((0, 0, picture.width, bottom)).save(path, optimize=True)


def main() -> None:
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        sys.exit("The picture is taken with Chromium, which is not installed.")
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.html")
        demo = [Path(sys.executable).with_name("rewardaudit"), "demo", "probe", "--out", report]
        subprocess.run(demo, check=True, stdout=subprocess.DEVNULL)
        flags = [
            "--headless",
            "--hide-scrollbars",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={scratch}/profile",
            f"--window-size={WIDTH},{HEIGHT}",
            f"--screenshot={PICTURE}",
        ]
        # Chromium refuses to run as root with its sandbox.
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        subprocess.run([browser, *flags, report.as_uri()], check=True)
    trim_foot(PICTURE)


if __name__ == "__main__":
    main()
