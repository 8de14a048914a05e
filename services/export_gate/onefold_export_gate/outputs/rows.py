"""The one query of a run, so that it sees one state of the profiles.

It yields `bpp_user_id`, a column `c<n>` for each header, and what is needed to count: rows that
are not `reachable` or not `dated` are there too, and only a profile's first row is `counted`.
"""

from collections.abc import Sequence

from sqlglot import exp

from onefold_common.contracts.envelope import now
from onefold_common.contracts.exports import Definition
from onefold_common.contracts.filters import Filter
from onefold_common.exports.access import is_ad_platform
from onefold_common.exports.destinations import Content, TimeStyle, recipe
from onefold_common.exports.filtering import matching
from onefold_common.exports.subject import ALIAS, Subject
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import named, query, sql
from onefold_export_gate.outputs import contacts
from onefold_export_gate.outputs.field_values import FieldValues
from onefold_export_gate.state import Written

_PROFILES = """
    SELECT bpp_user_id, @columns, IFNULL(place, 1) = 1 AS counted,
           COALESCE(email, phone) IS NOT NULL AS reachable, TRUE AS dated,
           IFNULL(unusable, 0) AS unusable, withheld
    FROM _matched LEFT JOIN @contacts USING (bpp_user_id)"""

_PLAIN_PROFILES = """
    SELECT bpp_user_id, @columns, TRUE AS counted, TRUE AS reachable, TRUE AS dated,
           0 AS unusable, withheld
    FROM _matched"""

_REACHED_EVENTS = """
    SELECT _matched.*, email, phone, IFNULL(reachable, FALSE) AS reachable,
           happened IS NOT NULL AS dated, IFNULL(unusable, 0) AS unusable
    FROM _matched LEFT JOIN @contacts USING (bpp_user_id)"""

_PLAIN_EVENTS = "SELECT *, TRUE AS reachable, TRUE AS dated, 0 AS unusable FROM _matched"

# Events have no id, identical rows occur, and a rewritten day may change their other columns. So
# an event is known by its time and identifiers, and of the rows that share those, as many are
# new as exceed the number sent. Their content only tells which ones those are.
_NEW_EVENTS = """
    SELECT bpp_user_id, @columns, TRUE AS counted, reachable, dated, unusable, withheld,
           event_key, content
    FROM (SELECT *, ROW_NUMBER() OVER (
                        PARTITION BY event_key
                        ORDER BY occurrence <= IFNULL(alike, 0) DESC, reachable DESC, content
                    ) AS place
          FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY event_key, content) AS occurrence
                FROM @events)
          LEFT JOIN (SELECT event_key, content, COUNT(*) AS alike FROM @sent
                     GROUP BY event_key, content) USING (event_key, content))
    LEFT JOIN (SELECT event_key, COUNT(*) AS earlier FROM @sent GROUP BY event_key)
        USING (event_key)
    WHERE place > IFNULL(earlier, 0)"""

_TIMES: dict[TimeStyle, str] = {
    "timestamp": "happened",
    "with_offset": "CONCAT(FORMAT_TIMESTAMP('%Y-%m-%d %H:%M:%S', happened), '+0000')",
    "utc": "FORMAT_TIMESTAMP('%Y-%m-%d %H:%M:%S', happened)",
    "seconds": "DIV(UNIX_MICROS(happened), 1000000)",
    "milliseconds": "DIV(UNIX_MICROS(happened), 1000)",
}


class RunRows:
    def __init__(
        self, warehouse: Warehouse, subject: Subject, definition: Definition, rule: Filter
    ) -> None:
        self._warehouse = warehouse
        self._subject = subject
        self._definition = definition
        self._rule = rule
        self._recipe = recipe(definition)
        self._is_hashed = is_ad_platform(definition.destination)
        self._values = FieldValues(subject, self._is_hashed, warehouse)

    def of_profiles(self) -> exp.Query:
        columns = self._columns({})
        if self._is_hashed:
            rows = query(_PROFILES, columns=columns, contacts=contacts.list_rows(self._hashes()))
        else:
            rows = query(_PLAIN_PROFILES, columns=columns)
        return rows.with_("_matched", self._matched([]))

    def of_new_events(self, written: Written, sent: exp.Query) -> exp.Query:
        """`sent` has the `event_key` and `content` of each event that was sent before."""
        conversion, table = self._definition.conversion, self._subject.catalogue.table
        assert conversion and table and table.time_column
        happened = self._values.time(table.time_column)
        moment = sql("CAST(UNIX_MICROS(@time) AS STRING)", time=happened)
        identity = [exp.convert(written.storage), moment, *map(self._text, written.key_fields)]
        value = conversion.value_field
        matched = self._matched([
            named(happened, "happened"),
            named(self._values.amount(value) if value else sql("CAST(NULL AS FLOAT64)"), "amount"),
            named(_digest(identity), "event_key"),
            named(_digest([*map(self._text, self._definition.sent_fields)]), "content"),
        ])  # fmt: skip
        events = query(_PLAIN_EVENTS)
        if self._is_hashed:
            reached = contacts.per_profile(self._hashes(), self._recipe.per_event)
            events = query(_REACHED_EVENTS, contacts=reached)
        columns = self._columns({
            "event_id": sql("CONCAT(event_key, '-', CAST(place AS STRING))"),
            "event_name": exp.convert(conversion.event_name),
            "time": sql(_TIMES[self._recipe.time]),
            "value": sql("amount"),
            "currency": sql("CAST(@code AS STRING)", code=conversion.currency),
        })  # fmt: skip
        rows = query(_NEW_EVENTS, columns=columns, events=events, sent=sent)
        return rows.with_("_matched", matched)

    def _matched(self, extra: list[exp.Alias]) -> exp.Query:
        fields = [
            named(self._values.sent(name), f"f{number}")
            for number, name in enumerate(self._definition.fields)
        ]
        withheld = sum(self._values.withheld, start=exp.convert(0))
        matched = query(
            "SELECT _subject.bpp_user_id, @columns FROM @relation AS _subject WHERE @passes",
            columns=[*fields, *extra, named(withheld, "withheld")],
            relation=self._subject.relation,
            passes=matching(self._rule, self._subject, now()),
        )
        matched.set(
            "joins", [exp.Join(this=one.subquery(), kind="CROSS") for one in self._values.joins]
        )
        return matched

    def _hashes(self) -> exp.Query:
        everybody = not (self._definition.table or self._definition.filter)
        among = None if everybody else query("SELECT bpp_user_id FROM _matched")
        return contacts.hashes(self._warehouse, self._recipe, among)

    def _columns(self, of_event: dict[Content, exp.Expr]) -> list[exp.Alias]:
        contents = {"profile": sql("bpp_user_id"), "email": sql("email"), "phone": sql("phone")}
        values = [(contents | of_event)[content] for content in self._recipe.columns]
        values += [exp.column(f"f{number}") for number in range(len(self._definition.fields))]
        return [named(value, f"c{number}") for number, value in enumerate(values)]

    def _text(self, name: str) -> exp.Expr:
        path = self._subject.path(name)
        text = path.text(ALIAS)
        return sql("ARRAY_TO_STRING(@texts, ',')", texts=text) if path.repeated else text


def _digest(texts: Sequence[exp.Expr]) -> exp.Expr:
    parts = [part for text in texts for part in (sql("IFNULL(@text, '')", text=text), "|")]
    return sql("TO_HEX(MD5(CONCAT('', @parts)))", parts=parts)
