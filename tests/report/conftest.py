import pytest

from rewardaudit.render.forms import outline
from rewardaudit.render.report import write_report


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Writes a run with the given sections as its view, and gives the file."""

    def write(ending, run, sections=(), **options):
        monkeypatch.setattr(outline, "sections_of", lambda run: sections)
        path = tmp_path / f"report{ending}"
        write_report(run, path, **{"run_path": "my run.json"} | options)
        return path

    return write
