"""Random typed expressions over the names that are in scope."""

import operator

import numpy as np

from .model import DTYPES, Expression, combine, converted, extreme, pad, shifted, silently

FLOATS, INTEGERS = ["f32", "f64"], ["i32", "i64", "u32"]
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
BITWISE = {"&": operator.and_, "|": operator.or_}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
NARROWER = {
    "f32": ["i32", "u8", "bool"],
    "f64": ["f32", "i64", "u32"],
    "i32": ["u8", "bool"],
    "i64": ["i32", "u32", "u8"],
    "u32": ["u32"],
}
POSITION_PAD = 12


class Expressions:
    def __init__(self, rng, rank, longest_shift):
        self.rng, self.rank, self.longest_shift = rng, rank, longest_shift
        self.arrays = []  # Fields and lets.
        self.numbers = []  # Plain values: parameters, scalars, indices, `step`.
        self.indexable = []  # (name, type, rules) of what can be read by position.

    def offset(self):
        distances = [0] * self.rank
        for axis in self.rng.sample(range(self.rank), self.rng.choice([1, 1, self.rank])):
            distances[axis] = self.rng.choice([-1, 1]) * self.rng.choice([1, self.rng.randint(1, self.longest_shift)])
        return tuple(distances)

    def maybe_shifted(self, operand, chance):
        return (
            shifted(operand, self.offset())
            if operand.reach < self.longest_shift + 1 and self.rng.random() < chance
            else operand
        )

    def position(self):
        name, element_type, rules = self.rng.choice(self.indexable)
        indices = [combine("({} % 29 - 12)", "i32", lambda i: i % 29 - 12, self.of("i32", 0)) for _ in rules]

        def value(state, offset):
            width = POSITION_PAD + 5
            return pad(state.values[name], rules, [width] * len(rules))[
                tuple(index.value(state, offset) + width for index in indices)
            ]

        whole = combine(f"{name}({', '.join(['{}'] * len(indices))})", element_type, lambda *_: 0, *indices)
        return Expression(whole.text, element_type, value, whole.unruled, whole.reach)

    def leaf(self, wanted):
        alike = [array for array in self.arrays if array.type == wanted]
        operand = self.rng.choice(alike if alike and self.rng.random() < 0.7 else self.arrays)
        operand = self.maybe_shifted(operand, 0.65)
        if operand.type == wanted:
            return operand
        if operand.type in FLOATS and wanted == "bool":
            return combine("({} > 0.5)", "bool", lambda a: a > 0.5, operand)
        if operand.type in FLOATS and wanted not in FLOATS:
            operand = combine("({}*300)", operand.type, lambda a: a * a.dtype.type(300), operand)
        if operand.type in INTEGERS and (wanted in FLOATS or wanted == "bool"):
            operand = combine("({} % 3)", operand.type, lambda a: a % 3, operand)
        return converted(operand, wanted)

    def plain(self, wanted):
        """A number with no type of its own, as it is once it has met `wanted`."""
        choices = [number for number in self.numbers if wanted in FLOATS or number.type == "i64"]
        if self.rng.random() < 0.4:
            return silently(self.rng.choice(choices), wanted)
        number = round(self.rng.uniform(0.1, 3), 2) if wanted in FLOATS else self.rng.randint(1, 9)
        return Expression(str(number), wanted, lambda *_: DTYPES[wanted](number))

    def partner(self, wanted, depth):
        chance = self.rng.random()
        if chance < 0.25:
            return self.plain(wanted)
        return (
            silently(self.leaf(self.rng.choice(NARROWER[wanted])), wanted) if chance < 0.32 else self.of(wanted, depth)
        )

    def binary(self, table, wanted, depth, result=None):
        symbol = self.rng.choice(sorted(table))
        operands = [self.of(wanted, depth), self.partner(wanted, depth)]
        self.rng.shuffle(operands)
        return combine(f"({{}} {symbol} {{}})", result or wanted, table[symbol], *operands)

    def condition(self, depth):
        chance = self.rng.random()
        if chance < 0.5:
            return self.binary(
                COMPARISONS,
                self.rng.choice([a.type for a in self.arrays if a.type in NARROWER] or ["i32"]),
                depth,
                "bool",
            )
        if chance < 0.65:
            index = self.rng.choice([number for number in self.numbers if number.type == "i64"])
            return combine("bool({} % 3 == 1)", "bool", lambda i: i % 3 == 1, index)
        if chance < 0.75:
            return combine("(not {})", "bool", np.logical_not, self.of("bool", depth))
        pattern, function = self.rng.choice(
            [("({} and {})", np.logical_and), ("({} or {})", np.logical_or), ("xor({}, {})", np.logical_xor)]
        )
        return combine(pattern, "bool", function, self.of("bool", depth), self.of("bool", depth))

    def float_special(self, wanted, depth):
        a, one = self.of(wanted, depth), DTYPES[wanted](1)
        choice = self.rng.randrange(5)
        if choice == 0:
            return combine("({}/(1 + abs({})))", wanted, lambda p, q: p / (one + abs(q)), a, self.of(wanted, depth))
        if choice == 1:
            symbol, function = self.rng.choice([("//", np.floor_divide), ("%", np.mod)])
            return combine(f"({{}} {symbol} -0.75)", wanted, lambda p: function(p, one * -0.75), a)
        pattern, function = self.rng.choice(
            [
                ("sqrt(abs({}))", lambda p: np.sqrt(abs(p))),
                ("({}**3)", lambda p: p * p * p),
                ("round({})", np.rint),
                ("ceil({})", np.ceil),
                ("sign({})", np.sign),
            ]
        )
        return combine(pattern, wanted, function, a)

    def integer_special(self, wanted, depth):
        choice = self.rng.randrange(4)
        if choice == 0:
            return self.binary({"//": np.floor_divide, "%": np.mod}, wanted, depth)
        if choice == 1:
            return self.binary(BITWISE, wanted, depth)
        if choice == 2:
            symbol, function = self.rng.choice([("<<", np.left_shift), (">>", np.right_shift)])
            return combine(
                f"({{}} {symbol} {{}} % 70)",
                wanted,
                lambda p, q: function(p, q % 70),
                self.of(wanted, depth),
                self.of(wanted, 0),
            )
        return combine("(~{})", wanted, np.invert, self.of(wanted, depth))

    def of(self, wanted, depth):
        """A typed expression of that type, at most `depth` operations deep."""
        chance = self.rng.random()
        if depth <= 0 or chance < 0.08:
            return self.leaf(wanted)
        depth -= 1
        if chance < 0.14 and self.indexable:
            element = self.position()
            return element if element.type == wanted else converted(element, wanted)
        if wanted == "u8":
            return converted(self.of("i32", depth + 1), "u8")
        if wanted == "bool":
            result = self.condition(depth)
        elif chance < 0.66:
            result = self.binary(ARITHMETIC, wanted, depth)
        elif chance < 0.74:
            result = combine(
                "({1} if {0} else {2})",
                wanted,
                np.where,
                self.of("bool", depth),
                self.of(wanted, depth),
                self.partner(wanted, depth),
            )
        elif chance < 0.8:
            name = self.rng.choice(["minimum", "maximum"])
            result = combine(
                f"{name}({{}}, {{}})",
                wanted,
                lambda p, q: extreme(getattr(np, name), p, q),
                self.of(wanted, depth),
                self.partner(wanted, depth),
            )
        elif chance < 0.84:
            result = combine("(-{})", wanted, np.negative, self.of(wanted, depth))
        else:
            result = (self.float_special if wanted in FLOATS else self.integer_special)(wanted, depth)
        return self.maybe_shifted(result, 0.12)
