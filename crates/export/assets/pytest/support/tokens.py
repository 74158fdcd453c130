"""Changes to credentials that their issuer must notice."""

import base64
import hmac
import re
from collections.abc import Mapping

from .values import from_json, in_json

JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]*")


def _encode(part: Mapping[str, object]) -> str:
    return base64.urlsafe_b64encode(in_json(part).encode()).decode().rstrip("=")


def _decode(part: str) -> dict[str, object]:
    return dict(from_json(base64.urlsafe_b64decode(part + "==").decode()))


def _with(part: str, members: Mapping[str, object]) -> str:
    return _encode({**_decode(part), **members})


def is_credential(name: str, value: str) -> bool:
    secret = re.search("(?i)auth|token|key|sess|sid|jwt", name) or len(value) >= 24
    return bool(secret) and not re.search("(?i)[cx]srf", name)


def altered(token: str) -> str:
    """The last characters of Base64 may be only padding, so an earlier one changes."""
    return token[:-4] + ("1" if token[-4:-3] == "0" else "0") + token[-3:]


def unsigned(jwt: str) -> str:
    head, claims, _ = jwt.split(".")
    return f"{_with(head, {'alg': 'none'})}.{claims}."


def claiming(jwt: str, name: str, value: object) -> str:
    head, claims, signature = jwt.split(".")
    return f"{head}.{_with(claims, {name: value})}.{signature}"


def signed(jwt: str, key: str) -> str:
    """With one more claim, under a new signature."""
    head, claims, _ = jwt.split(".")
    bits = {"HS384": 384, "HS512": 512}.get(str(_decode(head).get("alg")), 256)
    content = f"{_with(head, {'alg': f'HS{bits}'})}.{_with(claims, {'forged': True})}"
    tag = hmac.digest(key.encode(), content.encode(), f"sha{bits}")
    return f"{content}.{base64.urlsafe_b64encode(tag).decode().rstrip('=')}"
