"""Local connections: a customer's part of the operator's root, and nothing outside it."""

import os
from pathlib import Path
from urllib.parse import quote

from onefold_common.contracts.connections import Connection, Permission, PermissionReport
from onefold_common.errors import BadInput
from onefold_common.settings import Settings


class LocalFiles:
    def __init__(self, settings: Settings, customer: str) -> None:
        if settings.local_root is None:
            raise BadInput(
                "This server allows no local connections.",
                "The operator can allow them by setting ONEFOLD_LOCAL_ROOT.",
            )
        folder = quote(customer, safe="").replace(".", "%2E")
        root = settings.local_root if settings.embedded else settings.local_root / folder
        self.root = root.resolve()
        self._targets = settings.data_dir.resolve() / "warehouses"
        self.target = self._targets / f"{folder}.duckdb"

    def find(self, path: str, inside: str = ".") -> Path:
        """Says the same of a path outside as of a missing one, so that nothing can be probed."""
        found = Path(os.path.realpath(self.root / path))
        if not (self._allows(found, inside) and os.access(found, os.F_OK)):
            raise BadInput(
                "There is no such folder or DuckDB file where this connection may read.",
                "Give a path inside the folder that the operator has set aside for data.",
            )
        return found

    def datasets(self, connection: Connection) -> list[str]:
        """The connection's own path if it holds tables, and its folders and DuckDB files."""
        path = connection.path or "."
        if not os.access(self.root, os.F_OK):
            return []
        place = self.find(path)
        if not place.is_dir():
            return [path]
        if not os.access(place, os.R_OK | os.X_OK):
            raise BadInput("The server may not read this folder.", "Ask the operator for access.")
        entries = [entry for entry in sorted(place.iterdir()) if not entry.name.startswith(".")]
        inner = [entry for entry in entries if entry.suffix == ".duckdb" or entry.is_dir()]
        names = [str(Path(path, e.name)) for e in inner if self._allows(e.resolve(), path)]
        is_dataset = len(inner) < len(entries) or (inner and path != ".")
        return [path, *names] if is_dataset else names

    def check(self, connection: Connection, dataset: str) -> PermissionReport:
        source = self.find(dataset, connection.path or ".")
        existing = next(folder for folder in self.target.parents if folder.exists())
        return PermissionReport(
            permissions=(
                Permission(
                    name="Read the files",
                    resource=dataset,
                    granted=os.access(source, os.R_OK),
                    role="read access for the server's user",
                ),
                Permission(
                    name="Write onefold's tables",
                    resource="the data directory",
                    granted=os.access(existing, os.W_OK),
                    role="write access for the server's user",
                ),
            )
        )

    def _allows(self, real: Path, inside: str) -> bool:
        bounds = (self.root, Path(os.path.realpath(self.root / inside)))
        within = all(real.is_relative_to(bound) for bound in bounds)
        return within and not real.is_relative_to(self._targets)
