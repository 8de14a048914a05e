"""Tables that repeat another: backups, staging copies and onefold's own output."""

from onefold_analyzer.facts import RANDOM, Facts, TableFacts
from onefold_analyzer.reasoning.candidates import is_comparable
from onefold_analyzer.reasoning.subjects import subject_of


def copies(facts: Facts) -> dict[TableFacts, str]:
    """Each copy, with the reason for taking it as one."""
    found = {table: "onefold wrote it." for table in facts.tables if _is_own_output(table)}
    loaders = (t for t in facts.tables if t.title.startswith("_") and t.name.has("loaded"))
    found |= dict.fromkeys(loaders, "It is a loading tool's own table.")
    tables = sorted((t for t in facts.tables if t not in found and t.fields), key=_originality)
    columns = {table: {field.path.name.lower() for field in table.fields} for table in tables}
    for at, table in enumerate(tables):
        for original in (other for other in tables[:at] if other not in found):
            common = len(columns[table] & columns[original])
            if reason := _why_copy(table, original, common, facts):
                found[table] = reason
                break
    for table in tables:
        if "backup" in table.name.concepts("copy") and len(found) + 1 < len(facts.tables):
            found.setdefault(table, "Its name says that it is a backup or a temporary copy.")
    return found


def _is_own_output(table: TableFacts) -> bool:
    name = table.title.lower()
    stamped = any(field.path.name.lower() == "bpp_user_id" for field in table.fields)
    return stamped or name.endswith("_bpp") or name.startswith(("bpp_", "_bpp_"))


def _originality(table: TableFacts) -> tuple[bool, int, int, str]:
    return table.name.has("copy"), len(table.whole_name.terms), -table.rows, table.title


def _why_copy(table: TableFacts, original: TableFacts, common: int, facts: Facts) -> str | None:
    """By a word for copies in its name, or else by its rows."""
    fewer, more = sorted((len(table.fields), len(original.fields)))
    marked = table.name.has("copy") and not original.name.has("copy")
    same_name = table.name.topics == original.name.topics and bool(table.name.topics)
    extends = bool(original.topics) and original.topics <= table.topics
    if marked:
        alike = common >= (0.3 if same_name else 0.8) * fewer
    else:
        alike = common >= max(0.7 * more, 3) if extends else common == more >= 6
    if not alike:
        return None
    twins = {field.path.name.lower(): field for field in original.fields if field.unique or marked}
    pairs = [
        (field, twin)
        for field in table.fields
        if field.unique and is_comparable(field) and (twin := twins.get(field.path.name.lower()))
    ]
    if marked:  # an archive of other rows is history, not a copy
        compared = pairs and facts.uncompared.isdisjoint((table, original))
        apart = compared and all(facts.overlap(*pair).share < 0.2 for pair in pairs)
        history = apart and not subject_of(table, None).people
        return None if history or not (same_name or pairs) else f"It is a copy of {original.title}."
    telling = [pair for pair in pairs if pair[0].kind in ("email", *RANDOM)]
    shares = [facts.shared(*pair) if extends else facts.overlap(*pair).share for pair in telling]
    if shares and max(shares) >= 0.9 and table.rows <= 1.2 * original.rows:
        return f"It has the columns of {original.title}, and its rows are there too."
    return None
