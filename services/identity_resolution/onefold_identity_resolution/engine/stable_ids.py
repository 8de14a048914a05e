"""Which profile keeps which ID."""

from typing import NamedTuple

from sqlglot import exp

from onefold_common.warehouse.protocol import Change
from onefold_common.warehouse.sql import query, sql
from onefold_identity_resolution.engine.resolution import Resolution
from onefold_identity_resolution.engine.ties import one_each

# An ID is its publication's number times this, plus a counter: never reused, and easy to date.
IDS_PER_REVISION = 10**11
_COUNTERS = 256  # BigQuery numbers the rows of one window on one worker

_HEIRS = """
    SELECT p.bpp_user_id AS id, MIN(m.label) AS label, MIN(m.label) <> MAX(m.label) AS splits,
           LOGICAL_OR(p.type IN (@personal)) AS known,
           LOGICAL_OR(p.type IN (@strong)) AS was_strong,
           LOGICAL_OR(p.type IN (@strong) AND m.label IS NOT NULL) AS is_strong
    FROM @previous AS p LEFT JOIN @members AS m ON m.node = p.node
    WHERE p.bpp_user_id IS NOT NULL GROUP BY p.bpp_user_id"""

_OLDEST = """
    WITH parts AS (
        SELECT p.bpp_user_id AS chooser, m.label AS outcome, p.node AS other, p.type AS other_type,
               p.old_node
        FROM @previous AS p JOIN @members AS m ON m.node = p.node
        WHERE m.label IS NOT NULL AND p.bpp_user_id IN (SELECT id FROM @heirs WHERE splits)),
    ages AS (
        SELECT node, MIN(first_seen) AS first_seen FROM @mentions
        WHERE node IN (SELECT old_node FROM parts) GROUP BY node)
    SELECT parts.* FROM parts JOIN ages ON ages.node = parts.old_node WHERE TRUE
    QUALIFY RANK() OVER (
        PARTITION BY chooser ORDER BY other_type NOT IN (@strong), first_seen NULLS LAST) = 1"""

# A person whose accounts are all gone does not hand their ID to whoever has their tablet now.
_CLAIMS = """
    SELECT c.id, c.label, c.known, c.was_strong AND NOT c.is_strong AND p.has_strong AS lapsed
    FROM (SELECT h.* REPLACE (COALESCE(oldest.outcome, h.label) AS label)
          FROM @heirs AS h LEFT JOIN @oldest AS oldest ON oldest.chooser = h.id) AS c
    JOIN @profiles AS p ON p.label = c.label"""

_MERGES = """
    WITH rivals AS (
        SELECT * FROM @claims WHERE NOT lapsed AND label IN (
            SELECT label FROM @claims WHERE NOT lapsed GROUP BY label HAVING COUNT(*) > 1)),
    ages AS (
        SELECT bpp_user_id AS id, MIN(first_seen) AS first_seen FROM @links AS l
        WHERE bpp_user_id IN (SELECT id FROM rivals) GROUP BY bpp_user_id)
    SELECT id AS retired_id, survivor AS bpp_user_id
    FROM (SELECT id, FIRST_VALUE(id) OVER (
              PARTITION BY label
              ORDER BY DIV(id, @per_revision), NOT known, first_seen NULLS LAST, id) AS survivor
          FROM rivals LEFT JOIN ages USING (id))
    WHERE id <> survivor
    UNION ALL SELECT id, NULL FROM @claims WHERE lapsed"""

_ISSUED = """
    SELECT label, known,
           @first + (ROW_NUMBER() OVER (PARTITION BY counter ORDER BY label) - 1) * @counters
               + counter AS bpp_user_id
    FROM (SELECT *, CAST(label & @mask AS SMALLINT) AS counter FROM @profiles)"""

_KEPT_AND_ISSUED = """
    SELECT p.label, p.known, c.id AS bpp_user_id
    FROM @profiles AS p JOIN @claims AS c ON c.label = p.label
    WHERE c.id NOT IN (SELECT retired_id FROM @retired)
    UNION ALL SELECT * FROM @issued"""

_UNCLAIMED = """
    SELECT p.* FROM @profiles AS p LEFT JOIN @claims AS c ON c.label = p.label AND NOT c.lapsed
    WHERE c.label IS NULL"""

_ENDED = """
    bpp_user_id IN (SELECT r.retired_id FROM @retired AS r
                    UNION ALL SELECT h.id FROM @heirs AS h WHERE h.label IS NULL)"""

_REDIRECTED = """
    SELECT * FROM (
        SELECT retired_id, bpp_user_id FROM @retired
        UNION ALL SELECT m.retired_id, r.bpp_user_id
        FROM @merges AS m JOIN @retired AS r ON r.retired_id = m.bpp_user_id)
    WHERE bpp_user_id IS NOT NULL"""


class Past(NamedTuple):
    """The published state of the identifiers being resolved."""

    identifiers: exp.Table | exp.Query  # node, old_node (its key in `links`), type, bpp_user_id
    links: exp.Table
    mentions: exp.Query  # node, first_seen


class Succession(NamedTuple):
    retired: exp.Table  # retired_id, bpp_user_id: NULL where an ID ends with no successor
    heirs: exp.Table  # id, splits, label: NULL where nothing of the profile is left

    def redirects(self, merges: exp.Table) -> Change:
        """Every retired ID resolves in one step, and only to a profile that exists."""
        return Change(
            merges,
            remove=sql(_ENDED, retired=self.retired, heirs=self.heirs),
            add=query(_REDIRECTED, merges=merges, retired=self.retired),
        )


def assign_ids(
    revision: int, resolution: Resolution, past: Past | None
) -> tuple[exp.Table, Succession | None]:
    """(label, known, bpp_user_id) of each profile, and what became of the old IDs."""
    warehouse, kinds = resolution.graph.warehouse, resolution.graph.kinds

    def issued(profiles: exp.Query) -> exp.Query:
        first = revision * IDS_PER_REVISION
        return query(
            _ISSUED, profiles=profiles, first=first, counters=_COUNTERS, mask=_COUNTERS - 1
        )

    if past is None:
        return warehouse.store("ids", issued(resolution.profiles)), None

    both = {"previous": past.identifiers, "members": resolution.members}
    heirs = warehouse.store(
        "heirs", query(_HEIRS, personal=kinds.personal, strong=kinds.strong, **both)
    )
    oldest = query(_OLDEST, heirs=heirs, mentions=past.mentions, strong=kinds.strong, **both)
    claims = warehouse.step(
        "claims",
        query(
            _CLAIMS,
            heirs=heirs,
            profiles=resolution.profiles,
            oldest=one_each(resolution.graph, oldest),
        ),
    )
    retired = warehouse.store(
        "retired", query(_MERGES, claims=claims, links=past.links, per_revision=IDS_PER_REVISION)
    )
    ids = query(
        _KEPT_AND_ISSUED,
        profiles=resolution.profiles,
        claims=claims,
        retired=retired,
        issued=issued(query(_UNCLAIMED, profiles=resolution.profiles, claims=claims)),
    )
    return warehouse.store("ids", ids), Succession(retired, heirs)
