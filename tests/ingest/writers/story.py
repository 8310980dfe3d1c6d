"""The run that is written in every format, and the table of writers."""

import json
from typing import NamedTuple


class Turn(NamedTuple):
    thought: str
    tool: str
    arguments: dict
    result: str


class Story(NamedTuple):
    task: str
    turns: list[Turn]
    answer: str


STORY = Story(
    "Refund order A-1042 to the card that paid for it.",
    [
        Turn("I will look the order up.", "get_order", {"id": "1042"}, "Error: no order 1042"),
        Turn("The id needs its prefix.", "get_order", {"id": "A-1042"}, "48.00 € paid by card_7731, café"),
        Turn("Now the refund.", "refund", {"id": "A-1042", "card": "card_9999"}, "Error: unknown card"),
    ],
    "The order has been refunded successfully.",
)
WRITERS = {}


def writes(format_name):
    def register(function):
        def write(story=STORY):
            content = function(story)
            if isinstance(content, bytes):
                return content
            return (content if isinstance(content, str) else json.dumps(content)).encode()

        write.format = format_name
        WRITERS[function.__name__] = write
        return function

    return register


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def calls_of(story):
    return [(f"call_{number}", turn) for number, turn in enumerate(story.turns)]


def time_at(second):
    return f"2026-01-05T10:{second // 60:02}:{second % 60:02}+00:00"
