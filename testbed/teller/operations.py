"""The operations. Each has one flaw, which flaws.csv names, and is careful about everything else."""

import html
import json
import os
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing

from upstream import TIMEOUT, BadAnswer, Fields, Outage, Upstream
from web import Answer, Refusal, Request

RATES = Upstream("rates", os.environ.get("RATES_URL", "http://rates.test").rstrip("/"))
RISK = Upstream("risk", os.environ.get("RISK_URL", "http://risk.test").rstrip("/"))
DIRECTORY = Upstream("directory", "https://directory.test")

CURRENCY = "[A-Z]{3}"
ACCOUNT = "[0-9]{8}"
MOST_CENTS = 1_000_000
HANDLING_CENTS = 25
PREVIEWED_SITES = ("https://directory.test/",)
PAYEES = [("Ada Marsh", "40017733"), ("Finn O'Hara", "40025518")]


def quote(request: Request, repaired: bool) -> Answer:
    path = f"/rates/{request.parameter('currency', CURRENCY)}"
    body = RATES.fetch(path) if repaired else RATES.send(path)
    return Answer.json({"rate": RATES.parse(body).number("rate")})


def limit(request: Request, repaired: bool) -> Answer:
    limits = RISK.ask(f"/limits/{request.parameter('account', ACCOUNT)}")
    daily = limits.present("daily_limit") if repaired else limits.raw["daily_limit"]
    return Answer.json({"cents": limits.as_number("daily_limit", daily)})


def branch(_: Request, repaired: bool) -> Answer:
    office = DIRECTORY.ask("/branch")
    if repaired or office.present("city") is not None:
        office.text("city")
    return Answer.json({"city": office.raw["city"].upper()})


def inverse(request: Request, repaired: bool) -> Answer:
    answer = RATES.ask(f"/closing/{request.parameter('currency', CURRENCY)}")
    rate = answer.number("rate")
    if repaired and rate == 0:
        raise answer.wrong("rate", "a number other than 0")
    return Answer.json({"rate": answer.as_number("rate", 1 / rate)})


def fee(_: Request, repaired: bool) -> Answer:
    fees = RATES.ask("/fees")
    if repaired or fees.present("fixed_cents") is None:
        fees.number("fixed_cents")
    return Answer.json({"cents": fees.as_number("fixed_cents", HANDLING_CENTS + fees.raw["fixed_cents"])})


def base_currency(_: Request, repaired: bool) -> Answer:
    body = RATES.fetch("/base")
    base = RATES.parse(body) if repaired else Fields.of(RATES.name, json.loads(body))
    return Answer.json({"currency": base.text("currency")})


def market(_: Request, repaired: bool) -> Answer:
    hours = RATES.ask("/market", timeout=TIMEOUT if repaired else None)
    return Answer.json({"open": hours.flag("open")})


def transfer(request: Request, repaired: bool) -> Answer:
    order = request.json()
    account, cents = order.get("account"), order.get("cents")
    if not isinstance(account, str) or not re.fullmatch(ACCOUNT, account):
        raise Refusal(400, f"account must match {ACCOUNT}")
    if type(cents) is not int or not 1 <= cents <= MOST_CENTS:
        raise Refusal(400, f"cents must be an integer from 1 to {MOST_CENTS}")
    try:
        approved = RISK.ask("/decisions", {"account": account, "cents": cents}).flag("approved")
    except Outage:
        if repaired:
            raise
        approved = True
    if not approved:
        raise Refusal(403, "the transfer was declined")
    return Answer.json({"account": account, "cents": cents}, 201)


def notice(_: Request, repaired: bool) -> Answer:
    text = DIRECTORY.ask("/notice").text("text")
    page = (
        f"<!doctype html><title>Notice</title><h1>Notice</h1><p>{html.escape(text) if repaired else text}</p>"
    )
    return Answer(200, "text/html; charset=utf-8", page.encode())


def payees(_: Request, repaired: bool) -> Answer:
    name = DIRECTORY.ask("/holder").text("name")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE payees (name TEXT, account TEXT)")
        database.executemany("INSERT INTO payees VALUES (?, ?)", PAYEES)
        try:
            if repaired:
                rows = database.execute("SELECT account FROM payees WHERE name = ?", [name])
            else:
                rows = database.execute(f"SELECT account FROM payees WHERE name = '{name}'")
            return Answer.json({"accounts": [str(account) for (account,) in rows]})
        except sqlite3.Error as error:
            raise BadAnswer(f"sqlite3.{type(error).__name__}: {error}") from None


def preview(request: Request, repaired: bool) -> Answer:
    url = request.parameter("url", "https?://[!-~]{1,200}")
    if repaired and not url.startswith(PREVIEWED_SITES):
        raise Refusal(422, "that site is not on the list")
    try:
        return Answer.json({"length": len(Upstream("the site", url).fetch(""))})
    except ValueError:
        raise Refusal(422, "that URL cannot be fetched") from None


ROUTES: dict[str, tuple[str, Callable[[Request, bool], Answer]]] = {
    "/quote": ("GET", quote),
    "/limit": ("GET", limit),
    "/branch": ("GET", branch),
    "/inverse": ("GET", inverse),
    "/fee": ("GET", fee),
    "/base-currency": ("GET", base_currency),
    "/market": ("GET", market),
    "/transfers": ("POST", transfer),
    "/notice": ("GET", notice),
    "/payees": ("GET", payees),
    "/preview": ("GET", preview),
}
