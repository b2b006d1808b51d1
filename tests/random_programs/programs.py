"""Random programs: their text, their inputs, and their results by NumPy."""

import functools
import random
import re
from dataclasses import replace

import numpy as np

from .expressions import FLOATS, Expressions
from .model import DTYPES, Expression, State, combine, uniform

TYPES = ["f32"] * 6 + ["f64"] * 2 + ["i32"] * 2 + ["i64", "u32", "u8", "bool"]
SIZES = {
    1: [131, 255, 256, 257, 509, 1000, 1023, 1025],
    2: [31, 32, 33, 47, 63, 64, 65, 67, 100, 127, 129],
    3: [13, 16, 17, 23, 31, 32, 33],
}
TINY_SIZES = [1, 1, 2, 2, 3, 5, 7]


def random_values(rng, element_type, shape):
    if element_type in FLOATS:
        return rng.random(shape).astype(DTYPES[element_type])
    return rng.integers(0, 2 if element_type == "bool" else 2**32, shape).astype(DTYPES[element_type])


def rule_text(rule):
    return rule if isinstance(rule, str) else f"constant({rule})"


def slice_text(part):
    if isinstance(part, int):
        return str(part)
    return ":".join("" if bound is None else str(bound) for bound in (part.start, part.stop, part.step)).removesuffix(
        ":"
    )


class RandomProgram:
    """Each statement is some lines of text, and a function that does the same to a State."""

    def __init__(self, seed):
        self.seed, self.rng = seed, random.Random(seed)
        rng = self.rng
        self.rank = rng.choice([1, 1, 2, 2, 2, 3])
        self.axes = ["z", "y", "x"][-self.rank :]
        self.shape = self.random_shape()
        self.periodic = [rng.random() < 0.3 for _ in self.axes]
        self.make = Expressions(rng, self.rank, rng.choice([1, 1, 1, 2, 2, 4][: 7 - self.rank * self.rank // 2]))
        self.lines, self.fields, self.inputs, self.rules = [], {}, {}, {}
        self.reduces, self.float_sums, self.names = rng.random() < 0.25, set(), 0
        self.has_reduction = False
        self.number_lets = set()
        self.probe_rng = random.Random(-seed)
        self.declare()
        lines, self.body = self.block(rng.randint(1, 4), top=True)
        self.until = self.maybe_until(lines, 0.08)
        self.text = "\n".join([*self.lines, "step:", *(f"    {line}" for line in lines), ""])

    def random_shape(self):
        shape = [self.rng.choice(SIZES[self.rank]) for _ in self.axes]
        chance = self.rng.random()
        for axis in (
            range(self.rank)
            if chance < 0.04
            else [self.rng.randrange(self.rank)]
            if chance < 0.3 and self.rank > 1
            else []
        ):
            shape[axis] = self.rng.choice(TINY_SIZES)
        return tuple(shape)

    def new_name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    # Declarations

    def wall(self, element_type):
        constant = True if element_type == "bool" else 0.5 if element_type in FLOATS else 3
        return self.rng.choice(["symmetric", "reflect", "edge", constant])

    def sides(self, element_type):
        low = self.wall(element_type)
        return low, low if self.rng.random() < 0.6 else self.wall(element_type)

    def declare_array(self, keyword, name, element_type, axes, rules, shape):
        def spell(axis, sides):
            low, high = (rule and rule_text(rule) for rule in sides)
            return axis if not low else f"{axis}: {low}" if low == high else f"{axis}: ({low}, {high})"

        self.lines.append(f"{keyword} {name}: {element_type}[{', '.join(map(spell, axes, rules))}]")
        self.inputs[name] = random_values(np.random.default_rng([self.seed, self.names]), element_type, shape)

    def declare_field(self, element_type):
        name = self.new_name("f")
        rules = [
            ("periodic",) * 2 if wraps else (None, None) if self.rng.random() < 0.25 else self.sides(element_type)
            for wraps in self.periodic
        ]
        self.declare_array("field", name, element_type, self.axes, rules, self.shape)
        unruled = frozenset((axis, 0) for axis, sides in enumerate(rules) if sides[0] is None)
        self.fields[name] = Expression(
            name, element_type, lambda state, offset: state.read(state.values[name], rules, offset), unruled
        )
        self.make.arrays.append(self.fields[name])
        if not unruled and self.rng.random() < (0.25 if self.reduces else 0.015):
            self.make.indexable.append((name, element_type, rules))

    def declare_number(self, keyword, name, value):
        self.lines.append(f"{keyword} {name} = {value * 2}")
        self.inputs[name] = value
        number_type = "f64" if isinstance(value, float) else "i64"
        self.make.numbers.append(
            Expression(name, number_type, lambda state, _: DTYPES[number_type](state.values[name]))
        )

    def declare(self):
        rng, usual = self.rng, self.rng.choice(TYPES)
        for _ in range(rng.choice([1, 1, 2, 2, 3, 4])):
            self.declare_field(usual if rng.random() < 0.7 else rng.choice(TYPES))
        if rng.random() < 0.2:
            name, element_type, shape = (
                self.new_name("table"),
                rng.choice(TYPES),
                [rng.randint(1, 9) for _ in range(rng.randint(1, 2))],
            )
            rules = [("periodic",) * 2 if rng.random() < 0.2 else self.sides(element_type) for _ in shape]
            self.declare_array("table", name, element_type, ["i", "j"][: len(shape)], rules, shape)
            self.make.indexable.append((name, element_type, rules))
        self.declare_number("param", "gain", 0.3)
        self.declare_number("param", "count", 3)
        self.declare_number("scalar", "time", 0.25)
        self.declare_number("scalar", "tally", 1)
        self.make.numbers.append(Expression("step", "i64", lambda state, _: np.int64(state.step)))
        for axis, name in enumerate(self.axes):
            self.make.numbers.append(
                Expression(name, "i64", lambda state, offset, axis=axis: state.index(axis, offset))
            )

    # Regions

    def region(self, value, chance):
        """A random region that keeps the value's reads inside, or None for the whole grid."""
        rng, parts = self.rng, []
        for axis, size in enumerate(self.shape):
            distances = [0, *(distance for other, distance in value.unruled if other == axis)]
            low, high = -min(distances), max(distances)
            choice = rng.random() / chance if chance else 1
            if choice < 0.25 and size > low + high:
                parts.append(rng.choice([low, -1 - high, rng.randrange(low, size - high)]))
            elif choice < 0.35 and size > low + high + 2:
                parts.append(rng.choice([slice(low or None, low + 2), slice(-high - 2, -high or None)]))
            else:
                low, high = (margin + (rng.randint(0, 2) if choice < 1 else 0) for margin in (low, high))
                parts.append(slice(low or None, -high or None, rng.randint(2, 3) if 0.9 < choice < 1 else None))
        if all(isinstance(part, int) for part in parts):
            parts[0] = slice(parts[0], parts[0] + 1 or None)
        return None if all(part == slice(None) for part in parts) else tuple(parts)

    def whole(self, value, state):
        return np.broadcast_to(value.value(state, (0,) * self.rank), self.shape)

    @staticmethod
    def subscript(region):
        return f"[{', '.join(map(slice_text, region))}]" if region else ""

    # Statements

    def new_field_value(self, name):
        rng, old = self.rng, self.fields[name]
        alike = [other for other in self.make.arrays if other.type == old.type and other is not old]
        if alike and rng.random() < 0.12:
            return rng.choice(alike)
        value = self.make.of(old.type, rng.randint(1, 3))
        if old.type in FLOATS:  # Chaotic but bounded, so that a wrong cell neither fades nor drowns in NaN.
            return combine(
                "wrap({} + {})", old.type, lambda a, b: (a + b) - np.floor(a + b), value, self.make.leaf(old.type)
            )
        if old.type == "bool":
            return combine("xor({}, {})", "bool", np.logical_xor, value, self.make.leaf("bool"))
        return combine(f"{old.type}({{}} + {{}})", old.type, np.add, value, self.make.leaf(old.type))

    def assignment(self):
        names = self.rng.sample(sorted(self.fields), self.rng.choice([1, 1, self.rng.randint(1, len(self.fields))]))
        values = [self.new_field_value(name) for name in names]
        regions = [self.region(value, self.rng.choice([0, 0, 0.3, 0.8])) for value in values]

        def act(state):
            results = [self.whole(value, state) for value in values]
            for name, region, result in zip(names, regions, results):
                state.values[name] = state.values[name].copy()
                state.values[name][region or ...] = result[region or ...]

        targets = ", ".join(name + self.subscript(region) for name, region in zip(names, regions))
        return [f"{targets} = {', '.join(value.text for value in values)}"], act

    def is_one_number(self, value):
        varying = {"uniform", *self.axes, *(array.text for array in self.make.arrays)} - self.number_lets
        return not set(re.findall(r"\w+", value.text)) & varying

    def let(self):
        name = self.new_name("a")
        if self.rng.random() < 0.15:
            rules = [("periodic" if wraps else "edge",) * 2 for wraps in self.periodic]
            value = Expression("uniform()", "f32", None)

            def act(state):
                state.values[name] = functools.partial(
                    state.read, uniform(self.shape, self.seed, state.step, state.draws), rules
                )
                state.draws += 1
        else:
            value = self.make.of(self.rng.choice(self.make.arrays).type, self.rng.randint(0, 2))

            def act(state):
                state.values[name] = functools.cache(functools.partial(value.value, state.snapshot()))

        if self.is_one_number(value):
            self.number_lets.add(name)
        self.make.arrays.append(replace(value, text=name, value=lambda state, offset: state.values[name](offset)))
        return [f"let {name} = {value.text}"], act

    def reduction(self, may_round):
        """Text, type, and a function of the state. Float sums are not exact, so only records have them."""
        self.has_reduction = True
        value = self.make.of(self.rng.choice(self.make.arrays).type, self.rng.randint(0, 1))
        while self.is_one_number(value):  # That cannot be reduced.
            value = self.make.leaf(value.type)
        region = self.region(value, self.rng.choice([0, 0.5]))
        operand, is_empty = value.text + self.subscript(region), not np.empty(self.shape)[region or ...].size
        if value.type in FLOATS and may_round:
            return f"sum({operand})", "sum", lambda state: self.whole(value, state)[region or ...].sum(dtype=np.float64)
        if value.type == "bool" and self.rng.random() < 0.5:
            name = self.rng.choice(["any", "all"])
            return (
                f"({name}({operand}) + 0)",
                "i64",
                lambda state: np.int64(getattr(np, name)(self.whole(value, state)[region or ...])),
            )
        if value.type == "bool" or is_empty or (value.type not in FLOATS and self.rng.random() < 0.5):
            counted = combine("({} > 0.5)", "bool", lambda a: a > 0.5, value) if value.type in FLOATS else value
            return (
                f"sum({counted.text}{self.subscript(region)})",
                "i64",
                lambda state: self.whole(counted, state)[region or ...].sum(dtype=np.int64),
            )
        name, plain = self.rng.choice(["min", "max"]), "f64" if value.type in FLOATS else "i64"
        return (
            f"({name}({operand}) + 0)",
            plain,
            lambda state: DTYPES[plain](getattr(np, name)(self.whole(value, state)[region or ...])) + 0,
        )

    def scalar_update(self):
        if not self.reduces:
            return ["time, tally = time + gain, tally + step % 3"], lambda state: state.values.update(
                time=state.values["time"] + state.values["gain"], tally=state.values["tally"] + state.step % 3
            )
        text, plain, compute = self.reduction(may_round=False)
        name, modulus = ("time", 0.75) if plain == "f64" else ("tally", 11)
        return [f"{name} = {text} % {modulus}"], lambda state: state.values.update({name: compute(state) % modulus})

    def axis_reduction(self):
        self.has_reduction = True
        name, source = self.new_name("a"), self.rng.choice(list(self.fields.values()))
        axes = tuple(self.rng.sample(range(self.rank), self.rng.randint(1, self.rank - 1)))
        function, plain = ("max", "f64") if source.type in FLOATS else ("sum", "i64")
        rules = [("periodic" if wraps else "edge",) * 2 for wraps in self.periodic]

        def act(state):
            values = self.whole(source, state).astype(DTYPES[plain])
            reduced = getattr(np, function)(values, axes, keepdims=True) + 0
            state.values[name] = functools.partial(state.read, np.broadcast_to(reduced, self.shape), rules)

        unruled = frozenset((axis, 0) for axis in range(self.rank) if axis not in axes and not self.periodic[axis])
        self.make.arrays.append(Expression(name, plain, lambda state, offset: state.values[name](offset), unruled))
        return [
            f"let {name} = {plain}({function}({source.text}, {', '.join(self.axes[axis] for axis in axes)}) + 0)"
        ], act

    def probe(self):
        """A record of one cell, or of a line or plane, of a field: text, a function of the state, and its period."""
        rng = self.probe_rng
        field, region = rng.choice(list(self.fields.values())), [rng.randrange(size) for size in self.shape]
        text = f"{field.text}({', '.join(map(str, region))})"
        if self.rank > 1 and rng.random() < 0.5:
            region[rng.randrange(self.rank)] = slice(None, None, rng.choice([None, 3]))
            text = field.text + self.subscript(tuple(region))
        return text, lambda state: self.whole(field, state)[tuple(region)], rng.choice([1, 1, 2, 3])

    def record(self):
        name, every = (
            self.new_name("r"),
            self.rng.choice([1, 3, 4, 5, 7] if self.reduces else [1, *[3, 4, 5, 7] * 4]),
        )
        if self.reduces:
            text, kind, compute = self.reduction(may_round=True)
            self.float_sums |= {name} if kind == "sum" else set()
        else:
            value = self.make.of(self.rng.choice(self.make.arrays).type, self.rng.randint(0, 1))
            region = self.region(value, 1) or (slice(None),) * self.rank
            text, compute = value.text + self.subscript(region), lambda state: self.whole(value, state)[region]
            if self.probe_rng.random() < 0.6:
                text, compute, every = self.probe()

        def act(state):
            rows = state.records.setdefault(name, [])
            if (state.step + 1) % every == 0:
                rows.append(compute(state))

        return [f"record {name} = {text} every {every}"], act

    def maybe_until(self, lines, chance):
        """Returns whether the loop ends after a pass, as a function of the state and the pass's number."""
        if self.rng.random() >= chance:
            return lambda *_: False
        every = self.rng.randint(1, 4)
        text, _, compute = (
            self.reduction(False) if self.reduces else ("(tally + step)", None, lambda s: s.values["tally"] + s.step)
        )
        lines.append(f"until {text} % 5 >= 4 every {every}")
        return lambda state, number: number % every == 0 and compute(state) % 5 >= 4

    def loop(self, depth):
        visible = len(self.make.arrays)
        lines, body = self.block(self.rng.randint(1, 2), depth=depth + 1)
        kind = self.rng.choice(["repeat count:", "repeat count:", "repeat 5:", "for _ in range(2):"])
        until = self.maybe_until(lines, 0.2 if kind.startswith("repeat") else 0)
        del self.make.arrays[visible:]

        def act(state):
            for number in range(1, {"repeat 5:": 5, "repeat count:": state.values["count"]}.get(kind, 2) + 1):
                body(state)
                if until(state, number):
                    break

        return [kind, *(f"    {line}" for line in lines)], act

    def block(self, assignments, top=False, depth=0):
        statements = []
        for _ in range(assignments):
            for chance, make in [
                (0.35, self.let),
                (0.5 if self.reduces else 0.1, self.scalar_update),
                (0.3 * (self.reduces and self.rank > 1), self.axis_reduction),
                (0.07 * (depth < 2), lambda: self.loop(depth)),
                (1, self.assignment),
                (0.15 * top, self.record),
            ]:
                if self.rng.random() < chance:
                    statements.append(make())

        def act(state):
            for _, statement in statements:
                statement(state)

        return [line for lines, _ in statements for line in lines], act

    @property
    def source(self):
        return "def wrap(a) = a - floor(a)\n" + self.text

    def results(self, steps):
        """What a strict run gives."""
        state = State(self.shape, self.periodic, self.seed, dict(self.inputs))
        with np.errstate(all="ignore"):
            while state.step < steps:
                state.draws = 0
                self.body(state)
                stops = self.until(state, state.step + 1)
                state.step += 1
                if stops:
                    break
        return (
            {name: state.values[name] for name in [*self.fields, "time", "tally"]}
            | state.records
            | {"step": state.step}
        )
