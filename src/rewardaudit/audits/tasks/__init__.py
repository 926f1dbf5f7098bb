"""The `tasks` audit: which wrong solutions do these terminal or repository tasks pay?

`audit.tasks` spreads the tasks over workers, and `examining` takes one from its folder to its findings.
`calibration` runs the reference and learns a `survey` from it, `moves` make scripts from the survey, and
`domain` judges them on the engine.
"""

from rewardaudit.audits.tasks.audit import tasks
from rewardaudit.audits.tasks.rescoring import rescore

__all__ = ["rescore", "tasks"]
