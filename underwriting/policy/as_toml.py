"""A policy as the file that would load it. The standard rules appear only where they differ."""

import json
import re
from typing import Any

from underwriting.lending.policy import Policy
from underwriting.lending.rule_rows import BOUNDS, STANDARD_RULES, changes_to_standard, in_order

_DECIMAL_OR_DATE = re.compile(r"-?\d+\.\d+|\d{4}-\d\d-\d\d")  # JSON holds these as text


def as_toml(policy: Policy) -> str:
    content = policy.model_dump(exclude_none=True, exclude={"rules"})
    tables = [
        (f"[{group}.{name}]", table)
        for group in ("limits", "fields")
        for name, table in sorted(content.pop(group).items())
    ]
    # A version published before a rule became standard does not have it.
    rules: dict[str, dict[str, Any]] = {name: {"off": True} for name in STANDARD_RULES}
    rules |= {name: changes_to_standard(name, row) for name, row in policy.rules.items()}
    tables += [(f"[rules.{name}]", said) for name, said in in_order(rules).items() if said]
    tables += [("[[prices]]", price) for price in content.pop("prices")]
    parts = [_pairs(content), *([heading, *_pairs(table)] for heading, table in tables)]
    return "\n\n".join(map("\n".join, parts))


def _pairs(table: dict[str, Any]) -> list[str]:
    return [f"{key} = {_written(value, key in BOUNDS)}" for key, value in table.items()]


def _written(value: Any, is_bound: bool = False) -> str:
    match value:
        case dict():
            return f"{{ {', '.join(_pairs(value))} }}"
        case list() | tuple():
            return f"[{', '.join(map(_written, value))}]"
        case str() if is_bound and _DECIMAL_OR_DATE.fullmatch(value):
            return value
        case str() | bool():
            return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
    return f"{value:f}" if not isinstance(value, int) else str(value)
