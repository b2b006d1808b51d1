"""The grids and step counts that are timed."""

from harness.workloads import Case, cg2d, fdtd2d, gray_scott, heat2d, heat3d, lbm2d, life, upwind1d, wave3d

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


def nearby_odd(case: Case) -> Case:
    return Case(case.step, tuple(size - 1 for size in case.shape), case.dtype, case.steps)
