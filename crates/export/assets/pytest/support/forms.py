"""Finds the login form in a page."""

from dataclasses import dataclass, field
from html.parser import HTMLParser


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

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag == "form":
            self.forms.append(Form(attributes.get("action", "")))
        name, form = attributes.get("name"), self.forms[-1]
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
