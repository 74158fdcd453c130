"""Calls to other services, and checks of what they answer."""

import json
import ssl
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError

from web import Refusal

TIMEOUT = 1.0
LARGEST_NUMBER = 10**12
LONGEST_BODY = 1 << 20


class BadAnswer(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__(502, message)


class Outage(BadAnswer):
    """The service gave no answer, or a 5xx."""


class _StayPut(urllib.request.HTTPRedirectHandler):
    """A redirect would lead past the list of allowed addresses."""

    def http_error_302(self, *_: object, **__: object) -> None:
        return None

    http_error_301 = http_error_303 = http_error_307 = http_error_308 = http_error_302


# Loading the authorities takes longer than a call, so all calls share one context.
_OPENER = urllib.request.build_opener(
    _StayPut, urllib.request.HTTPSHandler(context=ssl.create_default_context())
)


@dataclass(frozen=True)
class Upstream:
    name: str
    base: str

    def send(self, path: str, payload: object = None, timeout: float | None = TIMEOUT) -> str:
        """Posts the payload if there is one. Raises HTTPError for any status but a 2xx."""
        request = urllib.request.Request(self.base + path)
        if payload is not None:
            request.data = json.dumps(payload).encode()
            request.add_header("Content-Type", "application/json")
        try:
            with _OPENER.open(request, timeout=timeout) as answer:
                body: bytes = answer.read(LONGEST_BODY)
        except HTTPError as error:
            error.close()
            raise
        except (OSError, HTTPException, ValueError):
            raise Outage(f"{self.name} did not answer") from None
        return body.decode(errors="replace")

    def fetch(self, path: str, payload: object = None, timeout: float | None = TIMEOUT) -> str:
        try:
            return self.send(path, payload, timeout)
        except HTTPError as error:
            kind = Outage if error.code >= 500 else BadAnswer
            raise kind(f"{self.name} answered with status {error.code}") from None

    def parse(self, body: str) -> "Fields":
        try:
            return Fields.of(self.name, json.loads(body))
        except (ValueError, RecursionError):
            raise BadAnswer(f"{self.name} gave no JSON") from None

    def ask(self, path: str, payload: object = None, timeout: float | None = TIMEOUT) -> "Fields":
        return self.parse(self.fetch(path, payload, timeout))


@dataclass(frozen=True)
class Fields:
    """The JSON object in an answer."""

    source: str
    raw: dict[str, Any]

    @staticmethod
    def of(source: str, value: object) -> "Fields":
        if not isinstance(value, dict):
            raise BadAnswer(f"{source} gave no JSON object")
        return Fields(source, value)

    def present(self, name: str) -> object:
        if name not in self.raw:
            raise BadAnswer(f"{self.source} gave no '{name}'")
        return self.raw[name]

    def wrong(self, name: str, wanted: str) -> BadAnswer:
        return BadAnswer(f"{self.source} gave a '{name}' that is not {wanted}")

    def text(self, name: str) -> str:
        value = self.present(name)
        if not isinstance(value, str) or not value.isprintable():
            raise self.wrong(name, "a string of printable characters")
        return value

    def number(self, name: str) -> float:
        return self.as_number(name, self.present(name))

    def as_number(self, name: str, value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise self.wrong(name, "a number")
        if not abs(value) <= LARGEST_NUMBER:
            raise self.wrong(name, "a number of a likely size")
        return value

    def flag(self, name: str) -> bool:
        value = self.present(name)
        if not isinstance(value, bool):
            raise self.wrong(name, "a boolean")
        return value
