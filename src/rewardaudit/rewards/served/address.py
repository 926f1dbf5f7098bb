"""The URL that is called, the key that goes with it, and keeping both secrets out of everything else."""

import base64
import os
import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit, urlunsplit

import httpx

from rewardaudit.core.errors import InputError
from rewardaudit.core.secrets import remember

MASK = "***"
DEFAULT_KEY = "REWARDAUDIT_API_KEY"
ANTHROPIC_HOST = "api.anthropic.com"
# A vendor's key goes to that vendor alone, unless the user names it.
_VENDORS_KEYS = {"api.openai.com": "OPENAI_API_KEY", ANTHROPIC_HOST: "ANTHROPIC_API_KEY"}
_VARIABLE = re.compile(r"\$\{(\w+)\}")
# Any other query value is taken for a secret.
_PUBLIC_QUERY = {"api-version", "api_version", "version", "model"}
# A shorter "key" is a dummy, and masking it would garble verdicts.
_SHORTEST_SECRET = 4


@dataclass(frozen=True)
class ServerAddress:
    # The URL as it may be printed and stored.
    shown: str
    url: httpx.URL = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)
    # The variable that the key came from.
    key_env: str | None = None

    def redact(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, MASK)
        return text


def read_address(given: str, key_env: str | None) -> ServerAddress:
    """`${NAME}` in the URL is filled from the environment, and stays unfilled in what is shown."""
    if MASK in given:
        raise InputError(
            "The URL's key was masked when the run was saved",
            "Give the URL again. Write ${NAME} in it for a key, and it will be read from the environment.",
        )
    secrets = [_variable(name) for name in _VARIABLE.findall(given)]
    try:
        url = httpx.URL(_VARIABLE.sub(lambda match: _variable(match[1]), given))
        shown, literals = _masked(given)
        if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
            raise ValueError
    except (httpx.InvalidURL, ValueError):
        # Not even the parser's message is shown: it can quote a password.
        raise InputError("The reward's URL cannot be read", "Write it as http://HOST:PORT/PATH.") from None
    secrets += literals
    headers = {}
    if key_env := key_env or _default_key_env(url):
        secrets.append(_variable(key_env))
        headers["Authorization"] = f"Bearer {secrets[-1]}"
    if url.userinfo:
        secrets.append(base64.b64encode(f"{url.username}:{url.password}".encode()).decode())
        headers["Authorization"], key_env = f"Basic {secrets[-1]}", None
    for secret in secrets:
        remember(secret)
    forms = {form for secret in secrets for form in (secret, unquote(secret), quote(secret, safe=""))}
    hidden = sorted((form for form in forms if len(form) >= _SHORTEST_SECRET), key=len, reverse=True)
    for secret in hidden:
        # A dummy key such as "local" must not take the host's name with it.
        shown = re.sub(f"(?<=/){re.escape(secret)}(?=[/?]|$)", MASK, shown)
    return ServerAddress(shown, url.copy_with(userinfo=b""), headers, tuple(hidden), key_env)


def _default_key_env(url: httpx.URL) -> str | None:
    names = [DEFAULT_KEY, _VENDORS_KEYS.get(url.host, DEFAULT_KEY)]
    return next((name for name in names if os.environ.get(name, "").strip()), None)


def _variable(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        # People paste the key where its variable's name belongs.
        named = name if re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)*", name) else "named for the key"
        raise InputError(
            f"The environment variable {named} is not set", "Export it, and give its name, not its value."
        )
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{name} holds a character that no key has", "Set it to the key alone.")
    return value


def _masked(given: str) -> tuple[str, list[str]]:
    """The URL without the secrets that are written in it, and those secrets."""
    found = []

    def mask(value: str) -> str:
        if not value or _VARIABLE.fullmatch(value):
            return value
        found.append(value)
        return MASK

    def mask_field(text: str) -> str:
        name, equals, value = text.partition("=")
        if not equals:
            return mask(text)
        return text if name.lower() in _PUBLIC_QUERY else f"{name}={mask(value)}"

    parts = urlsplit(given)
    login, at, host = parts.netloc.rpartition("@")
    user, colon, password = login.partition(":")
    login = f"{user}:{mask(password)}" if password else mask(user) + colon
    query = "&".join(map(mask_field, parts.query.split("&")))
    return urlunsplit((parts.scheme, login + at + host, parts.path, query, "")), found
