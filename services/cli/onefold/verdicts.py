"""`onefold set-aside`, `block`, `trust`, `clear` and `erase`."""

import sys
from typing import Annotated

from cyclopts import Parameter, validators
from pydantic_core import to_json

from onefold.explain import describe_profile
from onefold.places import opened, parse_identifier
from onefold.terminal import complain, counted, say, say_json, table
from onefold_common.contracts.profiles import Verdict
from onefold_common.errors import Cancelled
from onefold_common.profiles.inbox import submit_verdict
from onefold_common.profiles.lookup import Lookup
from onefold_common.profiles.reader import ProfileReader

Count = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=1_000_000_000))]
Target = Annotated[
    str, Parameter(help="A .duckdb file or bigquery://PROJECT/DATASET that `reconcile` wrote.")
]
Typed = Annotated[str, Parameter(help="TYPE=VALUE, in any spelling of the value.")]
AsJson = Annotated[bool, Parameter(help="Print the result as JSON.")]

_DONE = {"block": "Blocked", "trust": "Trusted", "clear": "Cleared"}


def set_aside(
    target: Target, /, *, limit: Count = 50, offset: Count = 0, json: AsJson = False
) -> None:
    """List the values that the guards set aside, and those that are blocked or trusted.

    Args:
        limit: How many to list: 50 by default. Those that name nobody come first.
        offset: How many to pass over.
    """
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


def block(target: Target, identifier: Typed, /, *, json: AsJson = False) -> None:
    """Stop a value from linking anyone."""
    _apply("block", target, identifier, json)


def trust(target: Target, identifier: Typed, /, *, json: AsJson = False) -> None:
    """Let a value link people although a guard sets it aside."""
    _apply("trust", target, identifier, json)


def clear(target: Target, identifier: Typed, /, *, json: AsJson = False) -> None:
    """Undo a block or a trust, and leave the value to the guards."""
    _apply("clear", target, identifier, json)


def erase(target: Target, identifier: Typed, /, *, yes: bool = False, json: AsJson = False) -> None:
    """Remove a person's rows and identifiers from TARGET for good.

    Args:
        yes: At a terminal, do not show the profile and ask first.
    """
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
