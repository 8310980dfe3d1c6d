"""LangGraph's checkpoints are named tuples, which ``json.dump`` writes as bare lists."""

from ..values import Json, dig

_SNAPSHOT = ("values", "next", "config", "metadata", "created_at", "parent_config", "tasks", "interrupts")
_SAVED = ("config", "checkpoint", "metadata", "parent_config", "pending_writes")


def with_field_names(value: Json) -> Json:
    """A checkpoint that was written as a list, as an object. Anything else comes back as it is."""
    if isinstance(value, list) and 3 <= len(value) <= len(_SNAPSHOT):
        for names in (_SNAPSHOT, _SAVED):
            if dig(value[names.index("config")], "configurable", "checkpoint_id"):
                return dict(zip(names, value, strict=False))
    return value
