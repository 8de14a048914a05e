"""`onefold set-aside`, `block`, `trust`, `clear` and `erase`."""

import sys

from pydantic_core import to_json

from onefold.explain import describe_profile
from onefold.places import opened, parse_identifier
from onefold.terminal import complain, counted, say, say_json, table
from onefold_common.contracts.profiles import Verdict
from onefold_common.errors import Cancelled
from onefold_common.profiles.inbox import submit_verdict
from onefold_common.profiles.lookup import Lookup
from onefold_common.profiles.reader import ProfileReader

_DONE = {"block": "Blocked", "trust": "Trusted", "clear": "Cleared"}


def set_aside(target: str, *, limit: int, offset: int, json: bool) -> None:
    with opened(None, target) as warehouse:
        reader = ProfileReader(warehouse)
        found, overrules = reader.set_aside(limit + 1, offset), reader.overrules()
    listed, more = found[:limit], len(found) > limit
    if json:
        document = {"set_aside": listed, "more": more, "overrules": overrules}
        say_json(to_json(document, indent=2).decode())
        return
    rows = [(f"{a.type}={a.value}", a.rows, a.seen_with, a.explanation) for a in listed]
    say(
        *table(("Identifier", "Rows", "Seen with", "Why"), rows)
        if found
        else ["Nothing is set aside."]
    )
    if more:
        say("", f"There are more: add --offset {offset + limit}.")
    if overrules:
        verdicts = [(f"{each.type}={each.value}", each.verdict) for each in overrules]
        say("", *table(("Overruled", "Verdict"), verdicts))


def block(target: str, identifier: str, *, json: bool) -> None:
    _apply("block", target, identifier, json)


def trust(target: str, identifier: str, *, json: bool) -> None:
    _apply("trust", target, identifier, json)


def clear(target: str, identifier: str, *, json: bool) -> None:
    _apply("clear", target, identifier, json)


def erase(target: str, identifier: str, *, yes: bool, json: bool) -> None:
    if not yes and sys.stdin.isatty() and sys.stdout.isatty():
        with opened(None, target) as warehouse:
            profile = ProfileReader(warehouse).profile(parse_identifier(identifier))
        say(*describe_profile(profile) if profile else ["No profile holds that identifier."], "")
        print("Erase for good? No later run brings it back. [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Cancelled("Nothing was erased.")
    _apply("erase", target, identifier, json)


def _apply(verdict: Verdict, target: str, typed: str, json: bool) -> None:
    from onefold_identity_resolution.engine.run import apply_configuration

    identifier = parse_identifier(typed)
    with opened(None, target) as warehouse:
        lookup = Lookup(warehouse)
        found = lookup.find(identifier)
        submit_verdict(warehouse, verdict, identifier)
        report = apply_configuration(warehouse, lookup.ledger.configuration)
    if verdict != "clear" and found.profile is None and found.reason is None:
        complain("warning: no row holds that identifier, so this applies to later rows only.")
        report = report.but(erased=report.erased - (verdict == "erase"))
    now = f"{target} now holds {counted(report.counts.profiles, 'profile')}."
    if json:
        say_json(report.model_dump_json(indent=2))
    elif verdict == "erase":
        say(f"Erased {counted(report.erased, 'person', 'people')}. {now}")
    else:
        changes = f"{counted(report.merges, 'merge')}, {counted(report.splits, 'split')}"
        say(f"{_DONE[verdict]}: {changes}. {now}")
