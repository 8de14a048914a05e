"""The hashed emails and phones of profiles."""

from sqlglot import exp

from onefold_common.exports.destinations import Recipe
from onefold_common.profiles.relations import profile_identifiers
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, union_all
from onefold_export_gate.outputs.hashing import email_hash, phone_hash

# A profile's first email goes with its first phone, and so on. Unusable values come last.
_PAIRED = """
    SELECT bpp_user_id, place,
           MAX(IF(is_email, digest, NULL)) AS email, MAX(IF(is_email, NULL, digest)) AS phone,
           COUNTIF(digest IS NULL) AS unusable
    FROM (SELECT bpp_user_id, is_email, digest,
                 DENSE_RANK() OVER (PARTITION BY bpp_user_id, is_email
                                    ORDER BY digest NULLS LAST) AS place
          FROM @hashes)
    GROUP BY bpp_user_id, place"""

_FIRST = """
    SELECT bpp_user_id,
           MIN(IF(is_email, digest, NULL)) AS email, MIN(IF(is_email, NULL, digest)) AS phone,
           COUNTIF(digest IS NULL) AS unusable, COUNT(digest) > 0 AS reachable
    FROM @hashes GROUP BY bpp_user_id"""

_LISTED = """
    SELECT bpp_user_id,
           ARRAY_AGG(IF(place <= @most, email, NULL) IGNORE NULLS ORDER BY place) AS email,
           ARRAY_AGG(IF(place <= @most, phone, NULL) IGNORE NULLS ORDER BY place) AS phone,
           SUM(unusable) AS unusable, COUNT(COALESCE(email, phone)) > 0 AS reachable
    FROM @paired GROUP BY bpp_user_id"""


def hashes(warehouse: Warehouse, recipe: Recipe, among: exp.Query | None = None) -> exp.Query:
    """(bpp_user_id, is_email, digest) for each usable identifier that the recipe takes."""
    value = exp.column("value")
    digests = {"email": email_hash(value, recipe.email), "phone": phone_hash(value, recipe.phone)}
    wanted = exp.column("bpp_user_id").isin(query=among) if among else exp.true()
    return union_all([
        query(
            """SELECT bpp_user_id, @is_email AS is_email, @digest AS digest
               FROM @identifiers WHERE @wanted""",
            is_email=kind == "email",
            digest=digests[kind],
            identifiers=profile_identifiers(warehouse, kind),
            wanted=wanted,
        )
        for kind in recipe.columns
        if kind in ("email", "phone")
    ])  # fmt: skip


def list_rows(hashed: exp.Query) -> exp.Query:
    """(bpp_user_id, place, email, phone, unusable): as many rows as a profile needs."""
    return query(_PAIRED, hashes=hashed)


def per_profile(hashed: exp.Query, most: int) -> exp.Query:
    """(bpp_user_id, email, phone, unusable, reachable), with lists if `most` is over one."""
    if most == 1:
        return query(_FIRST, hashes=hashed)
    return query(_LISTED, paired=list_rows(hashed), most=most)
