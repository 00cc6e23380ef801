"""Structs made by field name, so that a missing, misspelt or too wide field fails at elaboration."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from amaranth import Cat, Const, Value
from amaranth.lib import data

from latticeseg_hdl.lib.arithmetic import entry_of, widen

Path = tuple[str | int, ...]


def struct(layout: data.StructLayout, /, **fields: Any) -> data.View:
    """A value of `layout`. Every field must be given; a narrower value gets leading zeros."""
    if fields.keys() != layout.members.keys():
        raise KeyError(f"the struct has the fields {sorted(layout.members)}, not {sorted(fields)}")
    parts = []
    for name, field in layout:
        value = Value.cast(fields[name])
        if len(value) > field.width:
            raise ValueError(f"the field {name} has {field.width} bits, not {len(value)}")
        parts += [value, Const(0, field.width - len(value))] if len(value) < field.width else [value]
    return layout(Cat(parts))


def fill(view: data.View, /, **fields: Any) -> Any:
    """The assignment of every field of `view`."""
    return view.eq(struct(view.shape(), **fields))


def row_of(layout: data.StructLayout, rows: Sequence[Mapping[str, int]], index: Value) -> Value:
    """One of some constant structs."""
    words = [layout.const({name: int(row[name]) for name in layout.members}).as_bits() for row in rows]
    return widen(entry_of(words, index), layout.size)


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Value]]:
    """Each plain value within nested structs and arrays, with the keys that lead to it."""
    if isinstance(value, data.View):
        for key, _ in value.shape():
            yield from leaves(value[key], (*path, key))
    else:
        yield path, value
