"""Builds the manual as a site in .site/html, and fails on a broken link. Run it with `make site`.

Some pages live beside the code that they describe, and the generator reads only one folder. So every
page is first copied into one, with its links pointed at the copies.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from rewardaudit.core.catalogue import code_names, look_up

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PACKAGE = ROOT / "src/rewardaudit"
# A block of code is matched too, so that what looks like a link inside it is left alone.
BLOCK_OR_LINK = re.compile(r"^```.*?^```|\]\((?!https?:)(?P<file>[^)#]+)", re.MULTILINE | re.DOTALL)


def places() -> dict[Path, Path]:
    """Each file of the manual, and its place in the site."""
    files = {path: Path(path.name) for path in DOCS.iterdir() if path.suffix in (".md", ".png", ".css")}
    files[ROOT / "README.md"] = Path("overview.md")
    files[PACKAGE / "examples/financing/README.md"] = Path("financing.md")
    for name in code_names():
        files[PACKAGE / f"core/codes/{name}.md"] = Path(f"finding/{name}.md")
    return files


def relinked(text: str, source: Path, files: dict[Path, Path]) -> str:
    def relink(match: re.Match[str]) -> str:
        if match["file"] is None:
            return match[0]
        target = (source.parent / match["file"]).resolve()
        if target not in files:
            sys.exit(f"{source} links to {match['file']}, which is no part of the manual.")
        return f"]({os.path.relpath(files[target], files[source].parent)}"

    return BLOCK_OR_LINK.sub(relink, text)


def gather_pages(folder: Path) -> None:
    files = places()
    for source, place in files.items():
        copy = folder / place
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix != ".md":
            shutil.copyfile(source, copy)
            continue
        if place.parent.name == "finding":
            text = look_up(source.stem).markdown()
        else:
            text = source.read_text(encoding="utf-8")
        copy.write_text(relinked(text, source, files), encoding="utf-8")


def build(folder: Path) -> Path:
    """Returns the folder of the built pages."""
    shutil.rmtree(folder / "pages", ignore_errors=True)
    gather_pages(folder / "pages")
    config = shutil.copyfile(DOCS / "zensical.toml", folder / "zensical.toml")
    command = [sys.executable, "-m", "zensical", "build", "--strict", "--clean", "--config-file", config]
    subprocess.run(command, check=True)
    return folder / "html"


if __name__ == "__main__":
    print(f"Open {build(ROOT / '.site') / 'index.html'}")
