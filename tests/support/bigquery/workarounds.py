"""Valid GoogleSQL that the emulator gets wrong, respelled as SQL that it gets right."""


def respelled(tree):
    for node in reversed(list(tree.walk())):
        fix = _FIXES.get(type(node))
        if fix and (replacement := fix(node)) is not None:
            node.replace(replacement)
    return tree.sql("bigquery", copy=False)


_FIXES = {}
