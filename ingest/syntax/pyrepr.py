"""Reads a pasted Python repr as data. Nothing in it is ever run."""

import ast
import re
import warnings

from ..values import Json, Object, as_text

_MAX_CHARACTERS = 20_000_000
_CONSTANTS = {"nan": float("nan"), "inf": float("inf"), "null": None, "true": True, "false": False}
_TOKEN = re.compile(
    r"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+"|(?P<open>[\[{(])|(?P<close>[\]})])|(?P<stray>['"])"""
    r"""|<[\w.]{1,200}: (?P<member>'[^'\n]{0,200}'|\d{1,20})>|(?P<opaque><[^<>\n]{1,200}>)""",
    re.DOTALL,
)


class Unfinished(ValueError):
    """The text ends before the value does."""


def read_repr(text: str, start: int = 0) -> tuple[Json, int]:
    """Return the value that opens at ``start``, and where it ends. Raises ValueError if there is none."""
    pieces: list[str] = []
    depth, position = 0, start
    for token in _TOKEN.finditer(text, start):
        if token.lastgroup == "stray" or token.end() - start > _MAX_CHARACTERS:
            raise ValueError("not a Python value")
        if token.lastgroup in ("member", "opaque"):
            pieces += [text[position : token.start()], token["member"] or repr(token[0])]
            position = token.end()
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth > 190:
            raise ValueError("nested too deeply")
        if depth <= 0:
            return _parse("".join([*pieces, text[position : token.end()]])), token.end()
    raise Unfinished


def from_repr(value: Json) -> Json:
    """The data in a string that is a repr of a list or dict; any other value as it is."""
    if isinstance(value, str) and value[:1] in ("{", "["):
        try:
            parsed, end = read_repr(value)
        except ValueError:
            return value
        return value if value[end:].strip() else parsed
    return value


def from_fields(text: str) -> Object:
    """The fields in what ``str`` gives for a pydantic model, ``a='x' b=[1]``; empty if it is not that."""
    pieces, depth, position = [], 0, 0
    for token in _TOKEN.finditer(text):
        between = text[position : token.start()]
        pieces += [between if depth else between.replace(" ", ","), token[0]]
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        position = token.end()
    found = from_repr(f"[fields({''.join(pieces)}{text[position:].replace(' ', ',')})]")
    return (
        {key: value for key, value in found[0].items() if key != "__class__"}
        if isinstance(found, list) and isinstance(found[0], dict)
        else {}
    )


def _parse(text: str) -> Json:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # unknown escapes in strings
            return _value(ast.parse(text, mode="eval").body)
    except (SyntaxError, MemoryError, RecursionError, TypeError) as error:
        raise ValueError("not a Python value") from error


def _value(node: ast.expr | None) -> Json:
    match node:
        case ast.Constant(value=value):
            return (
                value
                if value is None or isinstance(value, str | int | float)
                else f"[{type(value).__name__}]"
            )
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {as_text(_value(key)): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.Name(id=name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.Attribute():
            return ast.unparse(node)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=args, keywords=keywords):
            if args:
                return ast.unparse(node)
            return {"__class__": name, **{word.arg or "": _value(word.value) for word in keywords}}
    raise ValueError("not a Python value")
