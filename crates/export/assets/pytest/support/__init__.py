"""What the tests share: sessions, answers and values."""

from .answer import Answer, require
from .session import (
    Session,
    anonymous,
    configure,
    origin,
    reset_app,
    run_command,
    together,
    wait,
)
from .values import (
    SetupError,
    as_text,
    fresh_integer,
    fresh_text,
    fresh_uuid,
    from_base64,
    from_json,
    in_cookie,
    in_header,
    in_json,
    in_json_string,
    in_url,
    secret,
)

__all__ = [
    "Answer",
    "Session",
    "SetupError",
    "anonymous",
    "as_text",
    "configure",
    "fresh_integer",
    "fresh_text",
    "fresh_uuid",
    "from_base64",
    "from_json",
    "in_cookie",
    "in_header",
    "in_json",
    "in_json_string",
    "in_url",
    "origin",
    "require",
    "reset_app",
    "run_command",
    "secret",
    "together",
    "wait",
]
