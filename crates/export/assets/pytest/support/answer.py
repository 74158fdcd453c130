"""What the app answered, and questions about it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn
from urllib.parse import unquote

from .forms import named_values
from .values import SetupError, as_text, from_json


def _type_of(value: object) -> str:
    names = {bool: "boolean", str: "string", list: "array", dict: "object"}
    return "null" if value is None else names.get(type(value), "number")


def _same(one: Any, other: Any) -> bool:
    """Equality as in JSON, where true is not 1."""
    if _type_of(one) != _type_of(other):
        return False
    if isinstance(one, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_same(one[k], other[k]) for k in one)
    return bool(one == other)


def _children(value: object, key: str) -> list[Any]:
    if isinstance(value, dict):
        return [value[key]] if key in value else []
    if not isinstance(value, list):
        return []
    if key == "*":
        return value
    return value[int(key) : int(key) + 1] if key.isdecimal() else []


def select(values: list[Any], pointer: str) -> list[Any]:
    """What a JSON pointer selects, with `*` for every item of an array."""
    for escaped in pointer.split("/")[1:]:
        key = escaped.replace("~1", "/").replace("~0", "~")
        values = [child for value in values for child in _children(value, key)]
    return values


@dataclass
class Selection:
    """Values from a JSON body. Each question asks whether at least one is so."""

    values: list[Any]

    def _of(self, *types: str) -> list[Any]:
        return [value for value in self.values if _type_of(value) in types]

    def is_type(self, name: str) -> bool:
        if name == "fraction":
            return any(number % 1 for number in self._of("number"))
        return bool(self._of(name))

    def has_member(self, key: str) -> bool:
        return any(key in members for members in self._of("object"))

    def lacks(self, key: str) -> bool:
        return any(key not in members for members in self._of("object"))

    def is_equal_to(self, expected: object) -> bool:
        return any(_same(value, expected) for value in self.values)

    def is_none_of(self, allowed: list[Any]) -> bool:
        return any(all(not _same(value, a) for a in allowed) for value in self.values)

    def is_below(self, bound: float) -> bool:
        return any(number < bound for number in self._of("number"))

    def is_above(self, bound: float) -> bool:
        return any(number > bound for number in self._of("number"))

    def is_shorter_than(self, bound: int) -> bool:
        return any(len(value) < bound for value in self._of("string", "array"))

    def is_longer_than(self, bound: int) -> bool:
        return any(len(value) > bound for value in self._of("string", "array"))

    def does_not_match(self, pattern: str) -> bool:
        return any(not re.search(pattern, text) for text in self._of("string"))


@dataclass(repr=False)
class Answer:
    """The status is 0 if no answer came, and `problem` then says why."""

    request: str
    status: int = 0
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""
    truncated: bool = False
    problem: str = ""
    milliseconds: int = 0
    redirects: list["Answer"] = field(default_factory=list)
    # What the logs gained, and the values of the sender's cookies afterwards.
    log: str = ""
    held_cookies: str = ""

    def __repr__(self) -> str:
        if self.is_missing:
            return f"{self.request} got no answer: {self.problem}"
        return f"{self.request} answered {self.status} {self.text[:200]!a}"

    @property
    def is_missing(self) -> bool:
        return self.status == 0

    @property
    def refused(self) -> bool:
        return self.status in (400, 422)

    def all_headers(self, name: str) -> list[str]:
        return [value for own, value in self.headers if own.lower() == name.lower()]

    def header(self, name: str) -> str:
        return next(iter(self.all_headers(name)), "")

    def _on_the_way(self, name: str) -> list[str]:
        """The header's values in the redirects that were followed, and in this answer."""
        return [own for hop in [*self.redirects, self] for own in hop.all_headers(name)]

    def header_contains(self, name: str, text: str) -> bool:
        return any(text in value for value in self._on_the_way(name))

    def matches(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text))

    @property
    def is_weak_handshake(self) -> bool:
        """A handshake record that starts with a ServerHello."""
        return self.body[0:6:5] == b"\x16\x02"

    @property
    def media_type(self) -> str:
        return self.header("Content-Type").split(";")[0].strip().lower()

    @cached_property
    def text(self) -> str:
        charset = re.search(r'(?i)charset="?([\w-]+)', self.header("Content-Type"))
        try:
            text = self.body.decode(charset[1] if charset else "utf-8", "replace")
        except (LookupError, UnicodeError):
            text = self.body.decode("utf-8", "replace")
        return text.removeprefix("\ufeff")

    @cached_property
    def _json(self) -> list[Any]:
        try:
            return [from_json(self.text)]
        except (ValueError, RecursionError):
            return []

    @property
    def is_not_json(self) -> bool:
        return not (self.is_missing or self.truncated or self._json)

    def at(self, pointer: str) -> Selection:
        return Selection(select(self._json, pointer))

    def _found(self, values: list[Any], what: str) -> Any:
        if self.status >= 400 or not values or values[0] is None:
            raise SetupError(f"the test needs {what!a}, but {self}")
        return values[0]

    def take(self, pointer: str) -> Any:
        return self._found(self.at(pointer).values, pointer)

    def take_header(self, name: str) -> str:
        return as_text(self._found(self._on_the_way(name), name))

    def take_location_id(self, before_last: int = 0) -> str:
        path = re.split("[?#]", self.take_header("Location"))[0]
        segments = [segment for segment in reversed(path.split("/")) if segment]
        return unquote(self._found(segments[before_last:], "Location"))

    def take_text(self) -> str:
        return as_text(self._found([self.text.strip() or None], "a body"))

    def take_field(self, name: str) -> str:
        return as_text(self._found([named_values(self.text).get(name)], name))

    def take_cookie(self, name: str) -> str:
        lines = self._on_the_way("Set-Cookie")
        pairs = [line.split(";")[0].partition("=") for line in lines]
        values = [
            value.strip() or None for own, _, value in pairs if own.strip() == name
        ]
        return as_text(self._found(values[-1:], f"the cookie {name}"))

    def take_between(self, before: str, after: str) -> str:
        end = re.escape(after) or r"\Z"
        found = re.search(f"(?s){re.escape(before)}(.*?){end}", self.text)
        text = found[1] if found else ""
        return as_text(self._found([text or None], f"text after {before}"))

    def require_login(self, succeeded: bool) -> None:
        """The message leaves the body out, since it may hold credentials."""
        if self.status >= 400 or not succeeded:
            raise SetupError(f"the login failed: {self.request} answered {self.status}")

    def token(self, pointer: str) -> str:
        plain = [] if pointer or self._json else self.text.strip().splitlines()[-1:]
        tokens = [token for token in self.at(pointer).values + plain if token]
        self.require_login(bool(tokens))
        return as_text(tokens[0])

    def token_in_header(self, name: str) -> str:
        self.require_login(bool(self.header(name)))
        return self.header(name)

    def require_admitted(self) -> None:
        if self.status == 401:
            self.require_login(False)

    def fail(self, flaw: str) -> NoReturn:
        raise AssertionError(f"{flaw}: {self}")


def require(holds: bool, expected: str, answer: Answer) -> None:
    """Checks a set-up or control step, without which a symptom proves nothing."""
    if not holds:
        raise SetupError(f"inconclusive: expected that {expected}, but {answer}")
