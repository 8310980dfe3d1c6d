"""A span's attributes as one flat mapping, however they were encoded."""

import json
from contextlib import suppress

from ...values import Json, Object, as_count, as_object, as_word, decoded, first, objects

_INDEX_DIGITS = 9


def attributes_of(span: Object) -> Object:
    raw = decoded(first(span, "attributes", "span_attributes", "tags", "fields"))
    flat: Object = {}
    if isinstance(raw, list):
        flat = _pairs(raw)
    else:
        _flatten(as_object(raw), "", flat)
    if as_word(first(flat, "mlflow.traceRequestId", "mlflow.spanType")).startswith('"'):
        flat = {key: _unquoted(value) for key, value in flat.items()}
    # Phoenix's data frames have a column an attribute.
    columns = {
        key.removeprefix("attributes."): value for key, value in span.items() if key.startswith("attributes.")
    }
    return flat | {key: value for key, value in columns.items() if value not in (None, "") and value == value}


def _unquoted(value: Json) -> Json:
    """MLflow encodes every attribute as JSON, strings too."""
    with suppress(ValueError):
        return json.loads(value) if as_word(value).startswith('"') or value == "null" else value
    return value


def _pairs(items: Json) -> Object:
    return {as_word(item.get("key")): typed(item.get("value")) for item in objects(items)}


def typed(value: Json) -> Json:
    """Unwrap OTLP's ``{"stringValue": ...}`` and its kin."""
    if not isinstance(value, dict) or len(value) != 1:
        return value or None if isinstance(value, dict) else value
    ((kind, inner),) = value.items()
    if kind in ("arrayValue", "array_value"):
        return [typed(item) for item in objects(as_object(inner).get("values"))]
    if kind in ("kvlistValue", "kvlist_value"):
        return _pairs(as_object(inner).get("values"))
    return as_count(inner) if kind in ("intValue", "int_value") else inner


def _flatten(value: Object, prefix: str, flat: Object) -> None:
    """Each level is kept too: an object may be a group of attributes or one attribute's value."""
    for key, item in value.items():
        flat[prefix + key] = item
        if isinstance(item, dict) and prefix.count(".") < 4:
            _flatten(item, f"{prefix}{key}.", flat)


def listed(attributes: Object, name: str) -> list[Object]:
    """The items of a list that is stored whole, or flattened into ``name.0.key``. Each item is flat."""
    if whole := objects(decoded(attributes.get(name))):
        items: list[Object] = [{} for _ in whole]
        for raw, item in zip(whole, items, strict=True):
            _flatten(raw, "", item)
        return items
    numbered: dict[int, Object] = {}
    prefix = f"{name}."
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if index.isdecimal() and len(index) < _INDEX_DIGITS:
                numbered.setdefault(int(index), {})[rest] = value
    return [numbered[index] for index in sorted(numbered)]
