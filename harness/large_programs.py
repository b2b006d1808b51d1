"""Programs that are large, or past a limit."""

HEADER = "field u: f32[x] periodic\n"


def past_limits() -> dict[str, tuple[str, str]]:
    """Each with words that its refusal must contain."""
    doubling = "def f0(a) = a*a\n" + "".join(f"def f{i + 1}(a) = f{i}(f{i}(a))\n" for i in range(60))
    branching = "def f0(a) = a\n" + "".join(f"def f{i + 1}(a) = f{i}(a) + f{i}(a)\n" for i in range(60))
    chained = "def f0(a) = a\n" + "".join(f"def f{i + 1}(a) = f{i}(a)\n" for i in range(5000))
    reaching = "    let a0 = u\n" + "".join(f"    let a{i + 1} = a{i}[600000] + 1\n" for i in range(9))
    programs = {
        "size": ("# padding\n" * 120000, "limited to 1048576 bytes"),
        "nesting": ("step: u = " + "(" * 100000 + "u" + ")" * 100000, "more than 200 levels"),
        "nested defs": (chained + "step: u = f5000(u)", "more than 200 levels"),
        "additions": ("step: u = u" + "+1" * 500000, "more than 50000 distinct operations"),
        "doubling defs": (doubling + "step: u = f60(u)", "more than 50000 distinct operations"),
        "branching defs": (branching + "step: u = f60(u)", "more than 1000000 expansions"),
        "range": ("step: u = sum(range(10**15))", "more than 1000000 expansions"),
        "nested for": (
            "step:\n for a in range(999):\n  for b in range(999):\n   for c in range(999): let d = [u, u]",
            "more than 1000000 expansions",
        ),
        "statements": (
            "step:\n for a in range(999):\n  for b in range(999): u = u",
            "more than 50000 distinct operations",
        ),
        "reach": ("step:\n" + reaching + "    u = a9", "more than 1000000 cells away"),
        "arrays": ("field f[5000]: f32[x]\nstep: u = sum(f)", "1 to 1000 arrays"),
        "loops": ("step:\n for a in range(999):\n  repeat 2: u += 1", "limited to 200 `repeat` loops"),
    }
    return {name: (HEADER + source, words) for name, (source, words) in programs.items()}


def statements(count: int, stencil: bool) -> str:
    def line(i: int) -> str:
        return f"    u = {'0.5*(u[-1] + u[1])' if stencil else '0.75*u'} + {i + 1}e-3\n"

    return HEADER + "step:\n" + "".join(map(line, range(count)))


RUNGE_KUTTA = """
field u: f32[z, y, x] periodic
def cross(a, d) = a[-d, 0, 0] + a[d, 0, 0] + a[0, -d, 0] + a[0, d, 0] + a[0, 0, -d] + a[0, 0, d]
def lap(a) = 3*(-205/72)*a + 8/5*cross(a, 1) - 1/5*cross(a, 2) + 8/315*cross(a, 3) - 1/560*cross(a, 4)
step:
    let k1 = lap(u)
    let k2 = lap(u + 0.05*k1)
    let k3 = lap(u + 0.05*k2)
    let k4 = lap(u + 0.1*k3)
    u += 0.1/6*(k1 + 2*(k2 + k3) + k4)
"""
