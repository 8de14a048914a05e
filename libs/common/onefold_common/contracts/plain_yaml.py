"""YAML in which every scalar but null is text: `NO` is Norway, and `0123` keeps its zero."""

from typing import Any

import yaml

MAX_DEPTH = 32

_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _Loader(yaml.CSafeLoader):
    max_keys: int
    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    line = key.start_mark.line + 1
                    raise ValueError(f"repeats the key {key.value:.100} on line {line}")
                seen.add(key.value)
        mapping = super().construct_mapping(node, deep)
        if len(mapping) > self.max_keys:
            raise ValueError(f"has an object of more than {self.max_keys} keys")
        return mapping


def load_yaml(text: str, max_values: int, max_keys: int) -> Any:
    """Raises ValueError with the end of a sentence about the file.

    An alias counts as all the values that it stands for.
    """
    try:
        _check_size(text, max_values)
        loader = _Loader(text)
        loader.max_keys = max_keys
        return loader.get_single_data()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise ValueError(f"is not valid YAML{where}: {error.problem:.200}") from None
    except yaml.YAMLError:
        raise ValueError("is not valid YAML: it holds a control character") from None


def _check_size(text: str, max_values: int) -> None:
    """Parsing to events takes no stack and expands no alias, unlike loading."""
    values, sizes = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_DEPTH:
            raise ValueError(f"is nested more than {MAX_DEPTH} deep")
        if values > max_values:
            raise ValueError(f"holds more than {max_values:,} values")
