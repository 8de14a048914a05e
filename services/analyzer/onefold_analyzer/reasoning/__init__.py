"""From facts to a draft. Pure: no query, no clock."""
