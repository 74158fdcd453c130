"""What a practice app says of itself."""

import re
import subprocess
from collections.abc import Container, Iterable
from dataclasses import dataclass

from apps import User


@dataclass(frozen=True)
class Flaw:
    name: str
    check: str
    operation: str

    def is_at(self, operation: str) -> bool:
        """`operation` may have other names for the variables of the path, or values in their place."""
        pattern = "[^/]+".join(map(re.escape, re.split(r"\{[^}]*\}", self.operation)))
        return re.fullmatch(pattern, operation) is not None


def shown(flaws: Iterable[Flaw], checks: Container[str], operation: str) -> list[str]:
    """The names of the flaws that an alarm by any of these checks shows."""
    return [own.name for own in flaws if own.check in checks and own.is_at(operation)]


@dataclass(frozen=True)
class Truth:
    """The users, and each flaw that needs nothing but them."""

    users: tuple[User, ...]
    flaws: tuple[Flaw, ...]

    @staticmethod
    def of(program: str) -> "Truth":
        listing = subprocess.run([program, "--list"], capture_output=True, text=True, check=True).stdout
        rows = [line.split("\t") for line in listing.splitlines()]
        users = (User(name, word, admin == "true") for kind, name, word, admin in rows if kind == "user")
        return Truth(tuple(users), tuple(Flaw(*row[1:]) for row in rows if row[0] == "flaw"))

    def switches(self, repaired: bool) -> list[str]:
        return ["--repaired"] if repaired else ["--flaws", ",".join(own.name for own in self.flaws)]
