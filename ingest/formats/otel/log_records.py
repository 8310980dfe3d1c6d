"""Messages that were exported as log records, apart from the spans that they belong to."""

from ...values import Object, as_object, as_word, decoded, dig, first, objects
from .attributes import attributes_of, typed

Event = tuple[str, Object]
"""A name, such as ``gen_ai.user.message``, and its fields."""


def is_log_record(value: Object) -> bool:
    timed = any(key.lower().startswith(("time", "observed")) for key in value)
    return (
        timed
        and ("body" in value or "eventName" in value)
        and ("spanId" in value or "span_id" in value or bool(events_of(value)))
    )


def events_of(record: Object) -> list[Event]:
    attributes, body = attributes_of(record), decoded(record.get("body"))
    if isinstance(body, dict) and any(key.endswith("Value") for key in body):
        body = decoded(typed(body))
    name = as_word(first(record, "eventName", "event_name") or attributes.get("event.name"))
    if name.startswith("gen_ai."):
        return [(name, attributes | as_object(body))]
    # AWS's distribution gathers all the events of a span into one record.
    return [
        ("gen_ai.choice" if side == "output" else f"gen_ai.{said.get('role')}.message", _fields(said))
        for side in ("input", "output")
        for said in objects(dig(body, side, "messages"))
    ]


def _fields(said: Object) -> Object:
    return said["content"] if isinstance(said.get("content"), dict) else said
