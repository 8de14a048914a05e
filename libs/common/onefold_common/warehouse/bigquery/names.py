"""Projects, datasets and the addresses that name them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from onefold_common.errors import BadInput

SCHEME = "bigquery://"
_PROJECT = re.compile(r"([a-z][a-z0-9.-]{0,252}:)?[a-z][a-z0-9-]{0,29}")
_DATASET = re.compile(r"[A-Za-z0-9_]{1,1024}")
_NOT_IN_COLUMN_NAMES = re.compile(r"""[!"$()*,./;?@\[\\\]^`{}~]""")
_MAX_COLUMN_NAME = 300


class Address(NamedTuple):
    project: str
    dataset: str

    def __str__(self) -> str:
        return f"{self.project}.{self.dataset}"


def check_project(project: str) -> None:
    if not _PROJECT.fullmatch(project):
        raise BadInput(
            "That is not a Google Cloud project ID.",
            "An ID has up to 30 lower-case letters, digits and hyphens, like acme-data-123.",
        )


def address(project: str, dataset: str) -> Address:
    """Both names end up in URLs and in SQL, so nothing but a real name gets through."""
    check_project(project)
    if not _DATASET.fullmatch(dataset):
        raise BadInput(
            "That is not a BigQuery dataset name.",
            "A name has up to 1,024 letters, digits and underscores.",
        )
    return Address(project, dataset)


def parse_address(text: str) -> Address:
    project, _, dataset = text.removeprefix(SCHEME).removesuffix("/").partition("/")
    if not (text.startswith(SCHEME) and project and dataset):
        raise BadInput(f"{text} is not a BigQuery address.", f"Write {SCHEME}PROJECT/DATASET.")
    return address(project, dataset)


def check_column_names(names: Iterable[str]) -> None:
    for name in names:
        if found := _NOT_IN_COLUMN_NAMES.search(name):
            raise BadInput(
                f"BigQuery allows no {found[0]} in the name {name}.", "Rename the field."
            )
        if len(name) > _MAX_COLUMN_NAME:
            raise BadInput(f"The name {name} is too long for BigQuery.", "Rename the field.")


def default_target(dataset: str) -> str:
    """The external dataset of a source."""
    return f"{dataset}_onefold"


def internal_dataset(target: str) -> str:
    return f"{target}_internal"
