"""Checks on the values that callers hand in. Each returns the value in the form that is sealed."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from hashee_sdk import limits
from hashee_sdk.errors import HasheeError


def invalid(field: str, problem: str) -> HasheeError:
    return HasheeError("INVALID_REQUEST", f"{field}: {problem}.")


def well_formed(value: str) -> str:
    """Replace lone surrogates, which JSON can spell and UTF-8 cannot."""
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return value.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return value


def text(value: Any, field: str) -> str:
    if not isinstance(value, str):
        raise invalid(field, f"expected text, not {type(value).__name__}")
    return well_formed(value)


def sequence(value: Any, field: str) -> list[Any] | tuple[Any, ...]:
    if not isinstance(value, list | tuple):
        raise invalid(field, f"expected a list, not {type(value).__name__}")
    return value


def fields(value: Any, field: str, known: Collection[str]) -> dict[str, Any]:
    """The entries of a mapping that are not None. A misspelt name is refused, or its value would be lost."""
    if not isinstance(value, dict | Mapping):
        raise invalid(field, f"expected an object, not {type(value).__name__}")
    for key in value:
        if key not in known:
            raise invalid(f"{field}.{str(key)[:40]}", f"unknown field; expected one of {', '.join(known)}")
    return {key: item for key, item in value.items() if item is not None}


def json_value(value: Any, field: str, depth: int = limits.NESTING) -> Any:
    if isinstance(value, str):
        return well_formed(value)
    if value is None or isinstance(value, int | float):
        # Numbers that JSON parsers cannot hold are kept as their text.
        fits = math.isfinite(value) if isinstance(value, float) else -(2**63) <= (value or 0) < 2**64
        return value if fits else str(value)
    if depth <= 0:
        raise invalid(field, f"nested more than {limits.NESTING} deep")
    if isinstance(value, list | tuple):
        return [json_value(item, field, depth - 1) for item in value]
    if isinstance(value, dict | Mapping):
        return {text(key, f"{field} key"): json_value(item, field, depth - 1) for key, item in value.items()}
    raise invalid(field, f"expected plain JSON, not {type(value).__name__}")
