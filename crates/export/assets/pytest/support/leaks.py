"""Reading the app's logs, and finding secrets in a text."""

import base64
import html
import json
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, quote_plus

from .values import SetupError, secret

# Apps write their access log after they have answered.
LATE_LINE = 0.2
_ends: dict[Path, int] = {}


def mark_logs() -> None:
    time.sleep(LATE_LINE)
    for path in map(Path, secret("LOG_FILES").split(":")):
        if not path.is_file():
            raise SetupError(f"LOG_FILES names {path}, which is no file")
        _ends[path] = path.stat().st_size


def new_lines() -> str:
    """What the logs have gained since the mark."""
    time.sleep(LATE_LINE)
    gained = b""
    for path, end in _ends.items():
        with path.open("rb") as log:
            log.seek(end if end <= path.stat().st_size else 0)
            gained += log.read()
    return gained.decode(errors="replace")


def _forms(value: str) -> Iterator[str]:
    yield from (value, quote(value, safe=""), quote_plus(value), html.escape(value))
    yield from (json.dumps(value, ensure_ascii=flag)[1:-1] for flag in (True, False))
    # Base64 has three alignments, and at its ends characters that mix in the neighbours.
    for offset, skipped in enumerate((0, 2, 3)):
        data = b" " * offset + value.encode()
        for encode in (base64.standard_b64encode, base64.urlsafe_b64encode):
            if len(form := encode(data).decode()[skipped : len(data) * 4 // 3]) >= 8:
                yield form


def reveals(text: str, secrets: list[str]) -> bool:
    """Whether one of the secrets is there: as it is, escaped, or inside Base64."""
    return any(form in text for value in secrets if value for form in _forms(value))
