"""What the connections to all kinds of database share."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import pytest

from .values import SetupError

TIME_LIMIT = 30

_Self = TypeVar("_Self", bound="Database")


class Database(ABC):
    """Holds a test's rows until its `with` block ends. Without a URL, the test is skipped."""

    def __init__(self, prefix: str, *, needs: str) -> None:
        self._variable = f"{prefix}_URL"
        self._url = os.environ.get(self._variable, "").removeprefix("jdbc:")
        if not self._url:
            pytest.skip(f"needs {needs}; set {self._variable} to its URL")
        self._user = os.environ.get(f"{prefix}_USER") or None
        self._password = os.environ.get(f"{prefix}_PASSWORD") or None
        self._inserted: list[tuple[str, Callable[[], object]]] = []
        with self._trying(f"connect to {self._variable}"):
            self._connect()

    @abstractmethod
    def _connect(self) -> None: ...

    @abstractmethod
    def _close(self) -> None: ...

    def __enter__(self: _Self) -> _Self:  # noqa: PYI019 (Python 3.10 has no Self)
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            self.delete_rows()
        except SetupError as error:
            if failure is None:
                raise
            # Raising it would hide why the test failed.
            warnings.warn(str(error), stacklevel=2)
        finally:
            self._close()

    def delete_rows(self) -> None:
        """Children go before their parents. One that cannot be deleted does not keep the rest."""
        problems = []
        while self._inserted:
            table, delete = self._inserted.pop()
            try:
                with self._trying(f"delete the test's row from {table!r}"):
                    delete()
            except SetupError as error:
                problems.append(str(error))
        if problems:
            raise SetupError("; ".join(problems))

    def _require_scheme(self, *schemes: str) -> None:
        """A driver would quote a URL that it cannot read, with any password in it."""
        starts = tuple(f"{scheme}://" for scheme in schemes)
        if not self._url.startswith(starts):
            raise ValueError(f"it must start with {' or '.join(starts)}")

    @contextmanager
    def _trying(self, purpose: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 (each driver has errors of its own)
            reason = str(error).replace(self._url, self._variable)
            raise SetupError(f"could not {purpose}: {reason!r}") from None
