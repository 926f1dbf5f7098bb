import textwrap

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes files into a folder that is the working one."""
    monkeypatch.chdir(tmp_path)

    def write(**files):
        for name, text in files.items():
            stem, _, ending = name.rpartition("_")
            path = tmp_path / f"{stem.replace('__', '/')}.{ending}"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text))

    return write
