"""The commands and their arguments."""

import re
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from onefold_common.errors import BadInput

_MAX_COUNT = 1_000_000_000
# Of what was typed, an error repeats only these. Anything else may be a person's identifier.
_OPTION, _WORDS = re.compile("--?[a-z][a-z-]*"), re.compile("[a-z -]+")

_Argument = tuple[str, dict[str, Any]]


class Command(NamedTuple):
    function: str  # module.function, which takes the arguments by name
    summary: str
    arguments: Sequence[_Argument]


def _argument(name: str, meaning: str, **options: Any) -> _Argument:
    named = {} if name.startswith("-") else {"metavar": name.upper()}
    return name, {"help": meaning, **named, **options}


def _flag(name: str, meaning: str) -> _Argument:
    return _argument(name, meaning, action="store_true")


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", text) or int(text) > _MAX_COUNT:
        raise ArgumentTypeError(f"must be a whole number from 0 to {_MAX_COUNT:,}")
    return int(text)


_SOURCE = _argument(
    "source",
    "A folder of CSV, Parquet or JSON Lines files, a .duckdb file, or bigquery://PROJECT/DATASET.",
)
_TARGET = _argument("target", "A .duckdb file or bigquery://PROJECT/DATASET that reconcile wrote.")
_IDENTIFIER = _argument("identifier", "TYPE=VALUE, in any spelling of the value.")
_JSON = _flag("--json", "Print the result as JSON.")
_MEMORY = _argument("--memory-limit", "Such as 2GiB. Past it, DuckDB spills to disk.")
_PORT = _argument("--port", "Of the web app: 8000 by default, 0 for any free one.", type=_count)
_STATE = _argument(
    "--data-dir", "Where an embedded onefold keeps its state: .onefold by default.", type=Path
)
_VERDICT = (_TARGET, _IDENTIFIER, _JSON)

COMMANDS = {
    "demo": Command("serving.demo", "Run every service and the web app on a sample shop.", [
        _PORT, _STATE,
    ]),
    "serve": Command("serving.serve", "Run the named services, or all of them.", [
        _argument("services", "analyzer, wizard-state, schema-registry, identity-resolution, "
                  "export-gate or gateway.", nargs="*", default=[]),
        _PORT, _STATE,
        _argument("--host", "The address to listen on: 127.0.0.1 by default."),
    ]),
    "analyze": Command("analyze.analyze", "Draft a configuration. Nothing is written.", [
        _SOURCE,
        _flag("--json", "Print the draft as the document that `reconcile --config` reads."),
        _MEMORY,
    ]),
    "reconcile": Command("reconcile.reconcile", "Build one profile per person, or update them.", [
        _SOURCE,
        _argument("--out", "A .duckdb file or bigquery://PROJECT/DATASET.", metavar="TARGET",
                  required=True),
        _argument("--config", "A JSON or YAML configuration. Without it, a new TARGET takes the "
                  "analysis's draft and an existing one keeps its own.", type=Path),
        _flag("--first", "Read only the last 7 days of events. The next run loads the rest."),
        _argument("--as-of", "The end of those 7 days, in ISO 8601. Now by default."),
        _flag("--full", "Read everything again and rebuild, keeping IDs."),
        _JSON, _MEMORY,
    ]),
    "explain": Command("explain.explain", "Show a profile, or how two identifiers are linked.", [
        _TARGET, _IDENTIFIER, _argument("other", "A second TYPE=VALUE.", nargs="?"), _JSON,
    ]),
    "set-aside": Command("verdicts.set_aside", "List the values set aside, blocked or trusted.", [
        _TARGET,
        _argument("--limit", "How many to list: 50 by default. Those that name nobody come first.",
                  type=_count, default=50),
        _argument("--offset", "How many to pass over.", type=_count, default=0),
        _JSON,
    ]),
    "block": Command("verdicts.block", "Stop a value from linking anyone.", _VERDICT),
    "trust": Command("verdicts.trust", "Let a value link people despite the guards.", _VERDICT),
    "clear": Command("verdicts.clear", "Undo a block or a trust.", _VERDICT),
    "erase": Command("verdicts.erase", "Remove a person's rows and identifiers for good.", [
        *_VERDICT, _flag("--yes", "At a terminal, do not show the profile and ask first."),
    ]),
    "dead-letters list": Command("dead_letters.list_letters", "List the messages set aside.", [
        _flag("--json", "One JSON object a line, with the message itself in base64."), _STATE,
    ]),
    "dead-letters replay": Command("dead_letters.replay", "Publish them on their topics again.", [
        _argument("ids", "As `list` shows them.", nargs="*", default=[]),
        _flag("--all", "Every dead letter whose message was kept."),
        _STATE,
    ]),
}  # fmt: skip


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        cause = re.sub("(?s) ['\"].*", "", message)  # argparse quotes what was typed
        raise BadInput(f"{cause[0].upper()}{cause[1:]}.", f"See `{self.prog} --help`.")


def parse(words: Sequence[str]) -> tuple[Command, dict[str, Any]]:
    """The command and its arguments. Prints help or the version and exits, if asked to."""
    name = next((name for name in COMMANDS if name.split() == words[: len(name.split())]), None)
    if name is None:
        _overview(words)
    command = COMMANDS[name]
    parser = _Parser(f"onefold {name}", description=command.summary, allow_abbrev=False)
    for argument, options in command.arguments:
        parser.add_argument(argument, **options)
    # Options may stand between positional arguments, but that parser would lose a `--`.
    read = parser.parse_known_args if "--" in words else parser.parse_known_intermixed_args
    values, extra = read(words[len(name.split()) :])
    if option := next(filter(_OPTION.fullmatch, (word.partition("=")[0] for word in extra)), None):
        parser.error(f"there is no option {option}")
    if extra:
        parser.error("too many arguments. Quote a value that holds spaces")
    return command, vars(values)


def _overview(words: Sequence[str]) -> NoReturn:
    from importlib.metadata import version

    listed = "\n".join(f"  {name:<22}{command.summary}" for name, command in COMMANDS.items())
    parser = _Parser(
        "onefold",
        usage="onefold COMMAND [--help]",
        description=f"One profile per real person, inside your own warehouse.\n\n{listed}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=version("onefold"))
    if parser.parse_known_args(words)[1] not in ([], ["dead-letters"]):
        typed = " ".join(words[: 1 + (words[0] == "dead-letters")])
        parser.error(f"there is no command {typed if _WORDS.fullmatch(typed) else 'like that'}")
    parser.print_help()
    parser.exit()
