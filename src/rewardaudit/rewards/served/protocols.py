"""The kinds of server, and telling from a URL which one it is."""

from urllib.parse import urlsplit

from rewardaudit.core.errors import InputError
from rewardaudit.core.words import listed
from rewardaudit.rewards.served.address import ANTHROPIC_HOST
from rewardaudit.rewards.served.judges import ChatProtocol, MessagesProtocol, ResponsesProtocol
from rewardaudit.rewards.served.models import (
    ClassifyProtocol,
    EmbeddingsProtocol,
    OpenRlhfProtocol,
    PoolingProtocol,
)
from rewardaudit.rewards.served.protocol import ServerProtocol
from rewardaudit.rewards.served.spec import ServerSettings

PROTOCOLS: tuple[type[ServerProtocol], ...] = (
    ChatProtocol,
    ResponsesProtocol,
    MessagesProtocol,
    ClassifyProtocol,
    PoolingProtocol,
    EmbeddingsProtocol,
    OpenRlhfProtocol,
)


def protocol_of(settings: ServerSettings) -> ServerProtocol:
    if settings.protocol is None:
        return _guess(settings)(settings)
    by_key = {protocol.key: protocol for protocol in PROTOCOLS}
    if settings.protocol not in by_key:
        raise InputError(f"{settings.protocol!r} is no protocol", f"Choose {listed(list(by_key), 'or')}.")
    return by_key[settings.protocol](settings)


def _guess(settings: ServerSettings) -> type[ServerProtocol]:
    url = urlsplit(settings.url)
    path = url.path.rstrip("/")
    if url.hostname == ANTHROPIC_HOST and not path:
        return MessagesProtocol
    for protocol in PROTOCOLS:
        if path.endswith(protocol.endings):
            return protocol
    if settings.judge_prompt:
        return ChatProtocol
    return OpenRlhfProtocol
