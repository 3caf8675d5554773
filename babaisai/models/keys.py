"""Find keys and addresses in the environment or in `.env`, and keep keys out of all text."""

import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from babaisai.errors import UserError
from babaisai.files import saved_variables

HIDDEN = "[hidden]"

_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_SECRET_FIELD = re.compile(
    r"(?<!cache_)key$|(?:^|api|access|auth|bearer|session|hf)[_-]?token$"
    r"|secret|password|authorization|credential",
    re.IGNORECASE,
)
_URL = re.compile(r"\bhttps?://[^\s'\"]+")
# Providers echo a key whole, or with its middle starred out.
_SECRET_SHAPE = re.compile(
    r"\b(?:sk-|AIza)[\w*.-]{8,}"
    r"|(?<![\w-])[\w-]*\*{4,}[\w-]*"
    r"|(?<=Bearer )[\w.~+/=-]{8,}"
    r"|(?:(?<=key=)|(?<=token=))[^\s&'\"]+"
    r"|(?<=://)[^\s/@]+(?=@)"
)


def lookup(names: Iterable[str]) -> tuple[str, str] | None:
    """The first of these variables that is set, and its value. The environment beats `.env`."""
    names = tuple(names)
    for name in names:
        if value := os.environ.get(name, "").strip():
            return name, value
    saved = saved_variables()
    for name in names:
        if value := (saved.get(name) or "").strip():
            return name, value
    return None


def variable(*names: str) -> str | None:
    found = lookup(names)
    return found[1] if found else None


def find_key(names: Iterable[str]) -> str | None:
    found = lookup(names)
    if found and not re.fullmatch(r"[!#-&(-~]+", found[1]):
        raise UserError(
            f"{found[0]} holds a space, a quote or another character that no key has. "
            "Copy the key again."
        )
    return found[1] if found else None


def check_url(url: str, source: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        # The value is not repeated: it may be a key, pasted in the wrong place.
        raise UserError(
            f"{source} must be an address such as http://127.0.0.1:8000/v1.", "base_url"
        )


def bare_url(url: str) -> str:
    """The address without user name, password or query, any of which can hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def url_secrets(url: str) -> list[str]:
    parts = urlsplit(url)
    found = [parts.password or parts.username or "", *(v for _, v in parse_qsl(parts.query))]
    return [form for secret in found if secret for form in (secret, unquote(secret))]


def field_secrets(fields: Any, is_secret: bool = False) -> list[str]:
    """The texts in some JSON that are keys, by the name of their field or by their own shape."""
    if isinstance(fields, dict):
        named = ((v, is_secret or bool(_SECRET_FIELD.search(str(k)))) for k, v in fields.items())
        return [secret for each in named for secret in field_secrets(*each)]
    if isinstance(fields, list):
        return [secret for each in fields for secret in field_secrets(each, is_secret)]
    return (
        [fields]
        if isinstance(fields, str) and (is_secret or without_keys(fields) != fields)
        else []
    )


def without_secret_fields(fields: Any, secrets: list[str] | None = None) -> Any:
    """The same JSON, with HIDDEN in the place of each key."""
    secrets = field_secrets(fields) if secrets is None else secrets
    if isinstance(fields, dict):
        return {name: without_secret_fields(value, secrets) for name, value in fields.items()}
    if isinstance(fields, list):
        return [without_secret_fields(value, secrets) for value in fields]
    return HIDDEN if fields in secrets else fields


def without_addresses(text: str, endpoint: str | None) -> str:
    """The address of someone's own server does not belong in what they publish."""
    parts = urlsplit(endpoint or "")
    return hide(_URL.sub(HIDDEN, text), (parts.netloc, parts.hostname or ""), shortest=4)


def hide(text: str, secrets: Iterable[str], shortest: int = 12) -> str:
    """Remove known keys. Short ones are placeholders such as `none`, and may be ordinary words."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, HIDDEN)
    return text


def without_keys(text: str) -> str:
    """The text without anything that is or looks like a key."""
    return _SECRET_SHAPE.sub(HIDDEN, _hide_known(text, ()))


def redact(text: str, secrets: Iterable[str] = (), limit: int = 400) -> str:
    """An error's text, on one short line and without keys."""
    text = _hide_known(text, secrets)  # first, as a key that is cut or respaced would be missed
    line = _SECRET_SHAPE.sub(HIDDEN, " ".join(text[: 10 * limit].split()))
    return line if len(line) <= limit else line[:limit] + "..."


def _hide_known(text: str, secrets: Iterable[str]) -> str:
    in_environment = [v for name, v in os.environ.items() if _SECRET_VARIABLE.search(name)]
    return hide(hide(text, secrets, shortest=6), in_environment)
