"""Stand-ins for arrays, which note what a function does to them and write it out as a short form."""

import collections
import itertools
import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ._types import DTYPES, as_number, type_number

_INFIX = {
    "add": "+", "subtract": "-", "multiply": "*", "divide": "/", "floor_divide": "//", "remainder": "%", "power": "**",
    "less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "==", "not_equal": "!=",
    "bitwise_and": "&", "bitwise_or": "|", "left_shift": "<<", "right_shift": ">>", "logical_and": "and",
    "logical_or": "or",
}  # fmt: skip
_SAME_NAME = "sign floor ceil sqrt exp expm1 log log1p sin cos tan sinh cosh tanh erf isfinite sum min max mean any all"
# By NumPy's name for the function.
_FORMS = (
    {name: f"({{}} {symbol} {{}})" for name, symbol in _INFIX.items()}
    | {name: f"{name}({{}})" for name in [*_SAME_NAME.split(), "round"]}
    | {f"arc{name}": f"a{name}({{}})" for name in ("sin", "cos", "tan")}
    | {name: f"{name}({{}}, {{}})" for name in ("minimum", "maximum")}
    | {name: f"{name}({{}}, {{}}, {{}})" for name in ("where", "clip")}
    | {"negative": "(-{})", "positive": "{}", "invert": "(~{})", "logical_not": "(not {})", "square": "({}**2)"}
    | {"absolute": "abs({})", "rint": "round({})", "arctan2": "atan2({}, {})", "bitwise_xor": "xor({}, {})"}
)
_CASTS = dict(zip(DTYPES, ("bool", "u8", "i32", "u32", "i64", "f32", "f64")))
_DEEPEST = 30  # The parser bounds nesting, so deeper parts get names.
_serials = itertools.count()


def _method(name: str) -> Callable[..., "Expression"]:
    return lambda *operands: _call(name, operands, {})


class Expression(NDArrayOperatorsMixin):
    def __init__(self, form: str, *parts: "Expression") -> None:
        self.form, self.parts, self.serial = form, parts, next(_serials)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if "out" in keywords:  # NumPy would also change every other name for that array.
            raise TypeError("a traced function cannot change an array; write `x = x + y` for `x += y`")
        return _call(ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}", inputs, keywords)

    def __array_function__(
        self, function: Any, types: object, inputs: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        return _call(function.__name__, inputs, keywords)

    def astype(self, dtype: Any) -> "Expression":
        return Expression(_CASTS[type_number(dtype)] + "({})", self)

    sum, min, max, mean, any, all, clip = map(_method, ("sum", "min", "max", "mean", "any", "all", "clip"))

    def __bool__(self) -> bool:
        raise TypeError("a traced function cannot branch on a value; use numpy.where")

    def __getitem__(self, index: object) -> "Expression":
        raise TypeError("a traced function cannot index an array; read neighbours with gridstep.shift")


def as_expression(value: object) -> Expression:
    if isinstance(value, Expression):
        return value
    if isinstance(value, np.ndarray) and not value.ndim:  # NumPy's scalars become these in comparisons.
        value = value[()]
    if (number := as_number(value)) is None:
        raise TypeError(f"a traced function cannot hold a {type(value).__name__}; pass arrays as arguments")
    is_bool = isinstance(value, bool | np.bool_)
    literal = Expression("(inf - inf)" if math.isnan(number) else f"({bool(number) if is_bool else number!r})")
    return literal.astype(value.dtype) if isinstance(value, np.number) else literal


def _call(name: str, inputs: tuple[Any, ...], keywords: dict[str, Any]) -> Expression:
    if name not in _FORMS:
        raise TypeError(f"numpy.{name} cannot be traced; these can: {', '.join(sorted(_FORMS))}")
    if keywords or len(inputs) != _FORMS[name].count("{}"):
        raise TypeError(f"numpy.{name} can be traced only with its {_FORMS[name].count('{}')} plain operands")
    return Expression(_FORMS[name], *map(as_expression, inputs))


def shift(array: Any, *offsets: int) -> Any:
    """In a traced function, the array at a neighbouring cell: shift(u, -1, 0) is u at (y - 1, x)."""
    return Expression(f"{{}}[{', '.join(format(offset, 'd') for offset in offsets)}]", as_expression(array))


def write_out(result: Expression, names: Collection[str]) -> tuple[str, set[str]]:
    """The short form, and which of the names it uses. A shared part is written once, so the text cannot explode."""
    nodes, waiting = {result.serial: result}, [result]
    uses = collections.Counter[int]()
    while waiting:
        for part in waiting.pop().parts:
            uses[part.serial] += 1
            if part.serial not in nodes:
                nodes[part.serial] = part
                waiting.append(part)
    spare_names = (name for number in itertools.count() if (name := f"t{number}") not in names)
    texts, depths, clauses = dict[int, str](), dict[int, int](), ""
    for serial, node in sorted(nodes.items()):
        texts[serial] = node.form.format(*(texts[part.serial] for part in node.parts))
        depths[serial] = 1 + max((depths[part.serial] for part in node.parts), default=0)
        if node.parts and (uses[serial] > 1 or depths[serial] > _DEEPEST):
            clauses += f" for {(name := next(spare_names))} in [{texts[serial]}]"
            texts[serial], depths[serial] = name, 0
    # A short form has no `let`, but a list of one item serves, and its largest is that item.
    text = f"max([{texts[result.serial]}{clauses}])" if clauses else texts[result.serial]
    return text, {node.form for node in nodes.values() if node.form in names}
