"""How raw values become identifiers, as SQL."""
