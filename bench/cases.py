"""The grids and step counts that are timed."""

import dataclasses
import math

from bench.programs import cahn_hilliard, elastic2d, kuramoto, maxwell3d, sandpile, shallow_water
from harness.case import Case
from harness.flows import cavity, lbm_cylinder, semi_lagrangian, sod
from harness.pointwise import lookup, lorenz, mandelbrot, operator_chain
from harness.stencils import ising, perona_malik, seismic3d, sor, spots, sweep, sweep_norms
from harness.workloads import cg2d, fdtd2d, gray_scott, heat2d, heat3d, lbm2d, life, upwind1d, wave3d

CASES = [
    Case(upwind1d, (32000,), steps=10000),
    Case(upwind1d, (10240000,), steps=2000),
    Case(heat2d, (256, 256), steps=10000),
    Case(heat2d, (1024, 1024), steps=10000),
    Case(heat2d, (8192, 8192), steps=240),
    Case(heat2d, (8192, 8192), "float64", 240),
    Case(gray_scott, (512, 512), steps=10000),
    Case(gray_scott, (4096, 4096), steps=480),
    Case(fdtd2d, (4096, 4096), steps=480),
    Case(life, (8192, 8192), "uint8", 480),
    Case(lbm2d, (2048, 2048), steps=480),
    Case(heat3d, (64, 64, 64), steps=10000),
    Case(heat3d, (512, 512, 512), steps=120),
    Case(wave3d, (384, 384, 384), steps=120),
    Case(cg2d, (256, 256), "float64", 400),
    Case(cg2d, (1024, 1024), "float64", 400),
]

EXAMPLES = [
    Case(cavity, (41, 41), steps=500),
    Case(ising, (1024, 1024), "bool", 100),
    Case(lbm_cylinder, (200, 800), steps=2000),
    Case(lookup, (2**26,), "float64"),
    Case(lorenz, (10**6,), steps=400),
    Case(mandelbrot, (2048, 2048), steps=256),
    Case(operator_chain, (2**27,)),
    Case(perona_malik, (1024, 1024), steps=20),
    Case(perona_malik, (2160, 3840), steps=20),
    Case(seismic3d, (256, 256, 256), steps=100),
    Case(semi_lagrangian, (512, 512), steps=100),
    Case(sod, (400,), steps=10000),
    Case(sor, (257, 257), "float64", 5000),
    Case(spots, (512, 512), steps=20000),
    Case(sweep, (1000, 256), steps=1000),
    Case(sweep_norms, (1000, 256), steps=500),
]

UNSEEN = [
    Case(cahn_hilliard, (200, 200), steps=5000),
    Case(cahn_hilliard, (5000, 5000), steps=300),
    Case(elastic2d, (300, 700), steps=2000),
    Case(elastic2d, (2000, 5000), steps=240),
    Case(kuramoto, (3000,), steps=5000),
    Case(kuramoto, (6 * 10**6,), steps=400),
    Case(maxwell3d, (50, 60, 70), steps=1000),
    Case(maxwell3d, (210, 250, 300), steps=60),
    Case(sandpile, (150, 150), "int32", 20000),
    Case(sandpile, (3500, 4500), "int32", 400),
    Case(shallow_water, (300, 500), steps=1000),
    Case(shallow_water, (3000, 5000), steps=200),
]

GROUPS = {"workloads": CASES, "examples": EXAMPLES, "unseen": UNSEEN}


def nearby_odd(case: Case) -> Case:
    less = 2 if case.step is ising else 1  # Its checkerboard needs even sizes.
    return dataclasses.replace(case, shape=tuple(size - less for size in case.shape))


def shortened(case: Case, updates: float) -> Case:
    """With fewer steps, if it has more than so many cell updates in all its arrays. It ends on a report if it can."""
    cells = math.prod(case.shape) * len(case.workload.names)
    steps, period = max(2, int(min(updates / cells, case.steps))), math.lcm(2, case.workload.every)
    return case if steps >= case.steps else dataclasses.replace(case, steps=steps - steps % period or steps)
