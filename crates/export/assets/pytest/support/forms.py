"""Finds the login form and named values in a page."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from .values import in_header


@dataclass
class Form:
    action: str = ""
    hidden: dict[str, str] = field(default_factory=dict)
    button: dict[str, str] = field(default_factory=dict)
    username_field: str = ""
    password_field: str = ""


class _Forms(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.forms = [Form()]
        self.values: dict[str, str] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag == "form":
            self.forms.append(Form(attributes.get("action", "")))
        name, form = attributes.get("name"), self.forms[-1]
        holder = {"input": "value", "meta": "content"}.get(tag)
        if name and holder and holder in attributes:
            self.values.setdefault(name, attributes[holder])
        if tag not in ("input", "button") or not name:
            return
        kind = attributes.get("type", "text" if tag == "input" else "submit").lower()
        if kind == "hidden":
            form.hidden[name] = attributes.get("value", "")
        elif kind == "submit":
            form.button = form.button or {name: attributes.get("value", "")}
        elif kind == "password":
            form.password_field = form.password_field or name
        elif kind in ("text", "email"):
            form.username_field = form.username_field or name


def login_form(page: str) -> Form | None:
    """The first form that asks for a password."""
    parser = _Forms()
    parser.feed(page)
    return next((form for form in parser.forms if form.password_field), None)


def named_values(page: str) -> dict[str, str]:
    """The value of each `input`, and the content of each `meta`."""
    parser = _Forms()
    parser.feed(page)
    return parser.values


def csrf_header(page: str) -> dict[str, str]:
    """The header that the page's scripts would send, if it has a token for them."""
    parser = _Forms()
    parser.feed("".join(re.findall(r"(?i)<meta\b[^>]*>", page)))
    token = parser.values.get("csrf-token") or parser.values.get("_csrf")
    name = parser.values.get("_csrf_header", "")
    name = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else "X-CSRF-Token"
    return {name: in_header(token)} if token else {}
