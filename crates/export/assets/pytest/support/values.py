"""Secrets, fresh values, and how a value is written into a request."""

import base64
import json
import os
import random
import string
import uuid
from typing import Any, NoReturn
from urllib.parse import quote

PRINTABLE = "".join(map(chr, range(0x20, 0x7F)))
_random = random.SystemRandom()


class SetupError(Exception):
    """The test could not get far enough to tell whether the app is right."""


def secret(variable: str) -> str:
    value = os.environ.get(variable)
    if not value:
        raise SetupError(f"set the environment variable {variable}")
    return value


def fresh_text(prefix: str, letters: int, suffix: str) -> str:
    return prefix + "".join(_random.choices(string.ascii_lowercase, k=letters)) + suffix


def fresh_capitals(letters: int) -> str:
    return fresh_text("", letters, "").upper()


def fresh_uuid() -> str:
    return str(uuid.uuid4())


def fresh_integer(low: int, high: int) -> int:
    return _random.randint(low, high)


def from_base64(text: str) -> bytes:
    return base64.b64decode(text)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def from_json(text: str) -> Any:
    return json.loads(text, parse_constant=_refuse)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else in_json(value)


def in_url(value: object) -> str:
    return quote(as_text(value), safe="")


def in_header(value: object) -> str:
    return quote(as_text(value).strip(" "), safe=PRINTABLE)


def in_cookie(value: object) -> str:
    return quote(as_text(value), safe="".join(set(PRINTABLE) - set(' ";\\')))


def in_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def in_json_string(value: object) -> str:
    return in_json(as_text(value))


def between_quotes(value: object) -> str:
    return in_json_string(value)[1:-1]
