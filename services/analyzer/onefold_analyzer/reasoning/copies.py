"""Tables that repeat another: backups, staging copies and onefold's own output."""

from onefold_analyzer.facts import Facts, TableFacts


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
            alike = common / min(len(columns[table]), len(columns[original]))
            if reason := _why_copy(table, original, alike, facts):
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
    return table.name.has("copy"), -table.rows, len(table.title), table.title


def _why_copy(table: TableFacts, original: TableFacts, alike: float, facts: Facts) -> str | None:
    marked = table.name.has("copy") and not original.name.has("copy")
    same_name = table.name.topics == original.name.topics and bool(table.name.topics)
    same_columns = alike == 1 and len(table.fields) == len(original.fields) > 2
    if not (same_columns or (marked and (alike >= 0.8 or (same_name and alike >= 0.3)))):
        return None
    twins = {field.path.name.lower(): field for field in original.fields}
    shares = [
        facts.overlap(field, twin).share
        for field in table.fields
        if field.unique and field in facts.overlaps and (twin := twins.get(field.path.name.lower()))
    ]
    if marked:  # an archive of other rows is history, not a copy
        history = shares and max(shares) < 0.2 and table.name.noun in ("deal", "event")
        return (
            None if history or not (same_name or shares) else f"It is a copy of {original.title}."
        )
    addresses = any(field.kind == "email" and field.unique for field in table.fields)
    if addresses and same_name and shares and min(shares) >= 0.95:
        return f"It has the columns of {original.title}, and its rows are there too."
    return None
