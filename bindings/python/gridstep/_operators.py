"""Operators: immutable functions of arrays, which compose at run time into one kernel."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, overload

from . import _core
from ._arrays import Array
from ._devices import Queue
from ._expressions import Expression, as_expression, write_out
from ._loans import Loan, Loans
from ._options import Options, Report, packed
from ._progress import Progress, reporting
from ._protocols import library_of
from ._results import OWN_ALLOCATORS, allocate_like, hand_over
from ._streams import StreamLoans
from ._types import DTYPES, as_number


class _Call:
    """One use of an operator on arrays that the core cannot take as they are."""

    def __init__(
        self, op: "Operator", x: Any, out: Any, values: dict[str, Any], queue: Queue | None, options: Any
    ) -> None:
        self.loans = Loans(queue)
        self._op, self._input, self._queue, self._options = op, self.loans.add(x), queue, options
        self._values = {name: self._operand(value) for name, value in values.items()}
        self.output = None if out is None else self.loans.add(out, is_written=True)
        self.loans.place(self.loans.device("cpu"))

    def _operand(self, value: Any) -> Loan | float:
        return self.loans.add(value) if (number := as_number(value)) is None else number

    def perform(self, function: Callable[..., Any], *own: Any) -> Any:
        values = {name: value.array if isinstance(value, Loan) else value for name, value in self._values.items()}
        result = function(self._op, self._input.array, values, self._queue, self._options, True, *own)
        if result is NotImplemented:
            raise ValueError("the arrays are on several devices; copy them to one with gridstep.array()")
        return result


class Operator(_core.Handle):
    """A short form, such as "(x + a)**2" or "u = u + 0.2*(u[-1] + u[1] - 2*u)".

    `boundary` is a rule such as "periodic". Keywords give numbers their defaults, and `later` lists other names that
    are not the input. Arithmetic on operators and numbers acts on their results, and `b(a)` is b after a.
    """

    __array_ufunc__ = None  # So that NumPy's scalars leave the arithmetic to this class.
    _further_names: tuple[str, ...] = ()
    _unused_names: frozenset[str] = frozenset()
    _function: Callable[..., Any] | None = None

    def __init__(self, text: str, /, boundary: str | None = None, later: Iterable[str] = (), **defaults: float) -> None:
        numbers = {name: as_number(value) for name, value in defaults.items()}
        if None in numbers.values():
            raise TypeError("an operator's defaults must be numbers; give arrays when it is applied")
        _core.parse_operator(self, text, boundary, dict.fromkeys(later) | numbers)
        self._further_names = tuple(_core.operator_names(self)[1:])

    def __call__(
        self,
        x: Any,
        /,
        *further: Any,
        out: Any = None,
        queue: Queue | None = None,
        options: Options | None = None,
        **values: Any,
    ) -> Any:
        """Returns op(x): `out` if that is given, else a number, or a new array of the same library as x."""
        if isinstance(x, (Operator, Expression)):
            return self._call_symbolically(x, further, values, (out, queue, options))
        if further or self._unused_names:
            values = self._by_name(further, values)
        settings = options and packed(options)
        result = _core.apply(self, x, values, queue, settings, False, out)
        if result is NotImplemented and (loans := StreamLoans.beside(x, queue)):
            result = self._apply_on_stream(loans, x, out, values, settings)
        if result is NotImplemented:
            result = self._apply_with_loans(x, out, values, queue, settings)
        if result is out or not isinstance(result, Array):
            return result
        return hand_over(result, x) if result.shape else result.numpy().item()

    def _call_symbolically(
        self, x: Any, further: tuple[Any, ...], values: dict[str, Any], settings: tuple[Any, ...]
    ) -> Any:
        has_settings = any(setting is not None for setting in settings)
        if isinstance(x, Expression) and self._function and not has_settings:
            return self._function(x, *further, **values)
        if isinstance(x, Expression):
            raise TypeError("a traced function can call only traced operators with no boundary; compose the others")
        if further or values or has_settings:
            raise TypeError("composing takes only an operator; give the rest when the result is applied")
        return x.then(self)

    def _by_name(self, further: tuple[Any, ...], values: dict[str, Any]) -> dict[str, Any]:
        named = dict(zip(self._further_names, further))
        if len(named) < len(further) or named.keys() & values.keys():
            raise TypeError(f"after its input, the operator takes ({', '.join(self._further_names)}), each once")
        return {name: value for name, value in (named | values).items() if name not in self._unused_names}

    def _apply_on_stream(self, loans: StreamLoans, x: Any, out: Any, values: dict[str, Any], options: Any) -> Any:
        lent, source = {name: loans.lend(value) for name, value in values.items()}, loans.lend(x)
        if source is None or None in lent.values():
            return NotImplemented
        call = self, source, lent, loans.queue, options, True
        if out is None and (layout := _core.apply_layout(*call))[1]:
            out = allocate_like(x, layout[1], DTYPES[layout[0]])
        if (target := loans.lend(out)) is None and out is not None:
            return NotImplemented
        result = _core.apply(*call, target)
        loans.queue.finish()
        return out if result is target else result

    def _apply_with_loans(self, x: Any, out: Any, values: dict[str, Any], queue: Queue | None, options: Any) -> Any:
        call = _Call(self, x, out, values, queue, options)
        if out is None and library_of(x) in OWN_ALLOCATORS:
            element, shape = call.perform(_core.apply_layout)
            if shape:
                out = allocate_like(x, shape, DTYPES[element])
                call.output = call.loans.add(out, is_written=True)
                call.output.place(call.loans.device("cpu"))
        with call.loans:
            result = call.perform(_core.apply, call.output and call.output.array)
        return result if out is None else out

    def iterate(
        self,
        x: Any,
        steps: int,
        /,
        *further: Any,
        options: Options | None = None,
        progress: Progress = None,
        **values: Any,
    ) -> Report:
        """Applies it to x in place `steps` times, blocked in time."""
        call = _Call(self, x, x, self._by_name(further, values), None, packed(options))
        with call.loans, reporting(progress, steps) as report_steps:
            return Report(*call.perform(_core.iterate, steps, report_steps))

    def _join(self, joint: Callable[[Any, Any, Any], None], other: "Operator") -> "Operator":
        joined = Operator.__new__(Operator)
        joint(joined, self, other)
        return joined

    def then(self, second: "Operator") -> "Operator":
        """second(self(x))."""
        return self._join(_core.compose, second)

    def _with_number(self, text: str, number: object) -> "Operator":
        value = as_number(number)
        return NotImplemented if value is None else self.then(Operator(text, _number=value))

    def __add__(self, other: "Operator | float") -> "Operator":
        return self._join(_core.add, other) if isinstance(other, Operator) else self._with_number("x + _number", other)

    def __sub__(self, other: "Operator | float") -> "Operator":
        return self + -other if isinstance(other, Operator) else self._with_number("x - _number", other)

    def __mul__(self, other: "Operator | float") -> "Operator":
        return (
            self._join(_core.multiply, other) if isinstance(other, Operator) else self._with_number("x*_number", other)
        )

    def __truediv__(self, other: "Operator | float") -> "Operator":
        """By an operator, it multiplies with the reciprocal, which rounds twice."""
        return self * (1 / other) if isinstance(other, Operator) else self._with_number("x/_number", other)

    def __pow__(self, exponent: float) -> "Operator":
        if isinstance(number := as_number(exponent), int):
            return self.then(Operator(f"x**{number}"))
        return self._with_number("x**_number", exponent)

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, number: float) -> "Operator":
        return self._with_number("_number - x", number)

    def __rtruediv__(self, number: float) -> "Operator":
        return self._with_number("_number/x", number)

    def __neg__(self) -> "Operator":
        return self.then(Operator("-x"))

    def __abs__(self) -> "Operator":
        return self.then(Operator("abs(x)"))


@overload
def trace(function: Callable[..., Any], *, boundary: str | None = None) -> Operator: ...
@overload
def trace(*, boundary: str | None = None) -> Callable[[Callable[..., Any]], Operator]: ...
def trace(function: Callable[..., Any] | None = None, *, boundary: str | None = None) -> Any:
    """Makes an operator of a function, by calling it once with stand-ins. Its first argument is the input."""
    if function is None:
        return functools.partial(trace, boundary=boundary)
    parameters = inspect.signature(function).parameters
    if not parameters or any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters.values()):
        raise TypeError("a traced function needs an argument for its input, and a name for each other one")
    first, *others = parameters
    if clashes := sorted({"out", "queue", "options", "progress", "boundary", "later"}.intersection(others)):
        raise TypeError(f"operators have a keyword `{clashes[0]}` of their own; rename that argument")
    by_position = [Expression(name) for name, p in parameters.items() if p.kind != p.KEYWORD_ONLY]
    by_keyword = {name: Expression(name) for name, p in parameters.items() if p.kind == p.KEYWORD_ONLY}
    text, used = write_out(as_expression(function(*by_position, **by_keyword)), parameters)
    if first not in used:
        raise TypeError(f"the function's result does not depend on its input `{first}`; put another argument first")
    defaults = {
        name: p.default for name, p in parameters.items() if name in used - {first} and p.default is not p.empty
    }
    op = Operator(text, boundary, used - {first} - defaults.keys(), **defaults)
    op._further_names, op._unused_names = tuple(others), frozenset(others) - used
    op._function, op.__doc__ = None if boundary else function, function.__doc__
    return op
