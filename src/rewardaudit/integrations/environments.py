"""Published environments, which a user names as in `tau2:airline`.

Their modules import the framework, which only the user's interpreter has. So they are named here, and
loaded there as a user's own file would be.
"""

from typing import NamedTuple

from rewardaudit.integrations.table import FrameworkPiece, frameworks_with


class PublishedEnvironment(NamedTuple):
    # The call that builds it, as "file.py:function(arguments)".
    factory: str
    # What to add to each finding, or "".
    note: str


def published_environment(name: str) -> PublishedEnvironment | None:
    """None where the name is no framework's, as with a file."""
    folder, _, which = name.partition(":")
    for framework in frameworks_with(FrameworkPiece.ENVIRONMENT):
        if framework.folder == folder:
            factory = f"{framework.file(FrameworkPiece.ENVIRONMENT)}:open_environment({which!r})"
            return PublishedEnvironment(factory, framework.environment_note)
    return None


def environment_forms() -> list[str]:
    """How each framework's environments are named, for help and error messages."""
    frameworks = frameworks_with(FrameworkPiece.ENVIRONMENT)
    return [f"{framework.folder}:{framework.environment_word}" for framework in frameworks]
