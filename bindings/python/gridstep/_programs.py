"""Programs: checked text that serves any device and size."""

import os
import textwrap
from collections.abc import Mapping
from typing import Literal, NamedTuple, Self, get_args

from . import _core
from ._devices import Device
from ._options import Options, packed
from ._types import DTYPES, DType, Shape

Kind = Literal["field", "table", "parameter", "scalar", "record"]


class Symbol(NamedTuple):
    kind: Kind
    dtype: "DType | None"
    """None for `real`."""
    axes: int
    items: int
    """The length of a list of fields; 0 if it is no list."""
    is_written: bool
    """Of a field."""


class Explanation(NamedTuple):
    schedule: str
    depth: int
    tiles: int
    spill_bytes: int
    plan: str
    source: str


class Program(_core.Handle):
    """The text may be indented as a whole. Columns in errors then count from that margin."""

    def __init__(self, source: str, filename: str | None = None) -> None:
        _core.parse_program(self, textwrap.dedent(source), filename)
        self._text = source, filename
        self.symbols: Mapping[str, Symbol] = {
            name: Symbol(get_args(Kind)[kind], DTYPES.get(element), *others)
            for name, kind, element, *others in _core.list_symbols(self)
        }

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        with open(path, encoding="utf-8") as file:
            return cls(file.read(), os.fspath(path))

    def explain(
        self, shape: Shape, steps: int, target: str | Device = "auto", options: Options | None = None
    ) -> Explanation:
        """Plans a run, and allocates none of it. The target may also be an architecture, such as "sm_90"."""
        return Explanation(*_core.explain(self, str(target), packed(options, shape), steps))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._text
