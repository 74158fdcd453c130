"""Reads what each tool reached from its report or from its requests."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import BenchError
from relay import Exchange

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
PARAMETER = re.compile(r"\{[^}]*\}")


@dataclass
class Tally:
    """Operations are named as in the document, such as `GET /pets/{id}`."""

    requests: int = 0
    reached: set[str] = field(default_factory=set)
    crashed: set[str] = field(default_factory=set)


class Operations:
    """The operations of an OpenAPI document."""

    def __init__(self, document: dict[str, Any], base_path: str) -> None:
        self.names: set[str] = set()
        self._routes: list[tuple[re.Pattern[str], str]] = []
        # A literal segment beats a parameter, so /flows/count comes before /flows/{id}.
        for path in sorted(document["paths"], key=lambda path: ["{" in part for part in path.split("/")]):
            pattern = "[^/]+".join(map(re.escape, PARAMETER.split(base_path + path)))
            for method in (name.upper() for name in METHODS if name in document["paths"][path]):
                self.names.add(f"{method} {path}")
                self._routes.append((re.compile(f"{method} {pattern}"), f"{method} {path}"))

    def match(self, method: str, target: str) -> str | None:
        """The operation that has both this method and this path."""
        line = f"{method} {target.partition('?')[0]}"
        return next((name for pattern, name in self._routes if pattern.fullmatch(line)), None)


def read_report(path: Path) -> dict[str, Any]:
    try:
        report: dict[str, Any] = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise BenchError(f"cannot read {path.name}: {error}; use --keep and see tool.log") from error
    return report


def tally_shakedown(report: dict[str, Any]) -> Tally:
    """From report.json. Only a confirmed 5xx counts."""
    if report["status"] != "complete":
        raise BenchError(f"Shakedown's run ended as {report['status']}; use --keep and see tool.log")
    return Tally(
        requests=report["requests"],
        reached={
            operation["name"]
            for operation in report["operations"]
            if any(status.startswith("2") and count for status, count in operation["statuses"].items())
        },
        crashed={found["operation"] for found in report["findings"] if found["check"] == "server-error"},
    )


def tally_exchanges(exchanges: Iterable[Exchange], operations: Operations) -> Tally:
    """From what a relay saw. Any 5xx counts, even one seen only once."""
    tally = Tally()
    for exchange in exchanges:
        tally.requests += 1
        name = operations.match(exchange.method, exchange.target)
        if name and 200 <= exchange.status < 300:
            tally.reached.add(name)
        if name and 500 <= exchange.status < 600:
            tally.crashed.add(name)
    return tally
