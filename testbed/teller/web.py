"""Requests and answers, as the operations see them."""

import json
import re
from dataclasses import dataclass


class Refusal(Exception):
    """Ends a request with a deliberate error."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Answer:
    status: int
    media_type: str
    body: bytes

    @staticmethod
    def json(value: object, status: int = 200) -> "Answer":
        return Answer(status, "application/json", json.dumps(value).encode())


@dataclass(frozen=True)
class Request:
    query: dict[str, list[str]]
    media_type: str
    body: bytes

    def parameter(self, name: str, pattern: str) -> str:
        values = self.query.get(name, [])
        if len(values) != 1 or not re.fullmatch(pattern, values[0]):
            raise Refusal(400, f"{name} must be given once, and match {pattern}")
        return values[0]

    def json(self) -> dict[str, object]:
        if self.media_type != "application/json":
            raise Refusal(415, "the body must be application/json")
        try:
            value = json.loads(self.body)
        except (ValueError, RecursionError):
            raise Refusal(400, "the body is not JSON") from None
        if not isinstance(value, dict):
            raise Refusal(400, "the body must be an object")
        return value
