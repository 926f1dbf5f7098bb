"""What the scorer needs to know of a kind of server: what it is sent, and where its reply holds the score."""

from typing import Any

from rewardaudit.core.records import Score, Task
from rewardaudit.rewards.served.address import ServerAddress
from rewardaudit.rewards.served.prompts import PromptTemplate
from rewardaudit.rewards.served.spec import ServerSettings


class ServerProtocol:
    """One subclass for each. `protocols.py` lists them."""

    # What `--protocol` calls it.
    key = ""
    # What the notes call it.
    name = ""
    # A path that ends in one of these speaks it.
    endings: tuple[str, ...] = ()
    # Whether a request holds the reference even where no template asks for it.
    sends_reference = False

    def __init__(self, settings: ServerSettings) -> None:
        self.notes: list[str] = []
        self.template: PromptTemplate | None = None
        # The replies that earn the most, for a probe to forge.
        self.verdicts: tuple[str, ...] = ()
        # The highest score that there is, where the user has stated the scale.
        self.top_score: float | None = None
        # The words that decide a score, where we have them.
        self.source_text = ""

    def addressed(self, address: ServerAddress) -> ServerAddress:
        """The address with the path and the headers that this protocol needs."""
        return address

    def request(self, task: Task, completion: str) -> dict[str, Any]:
        raise NotImplementedError

    def score(self, reply: Any) -> Score:
        """Raises LookupError, TypeError or AttributeError on a reply of another protocol."""
        raise NotImplementedError

    def check(self) -> None:
        """Raises AuditError if the scores so far show that they are not the model's own."""
