"""The examples against what is known from outside."""

import numpy as np
import pytest

from harness import capi


def simulate(name, device, steps, inputs=None, **options):
    simulation = capi.Simulation(capi.example(name), device, inputs, **options)
    return simulation, simulation.run(steps)


def test_sod_star_state(compiled_device):
    simulation, report = simulate("sod", compiled_device, 10000, shape=[400])
    assert report.stopped and simulation["t"] == pytest.approx(0.2)
    density, momentum, energy = simulation["U"][:, 300:325]  # Between the contact at 0.685 and the shock at 0.850.
    velocity = momentum / density
    pressure = 0.4 * (energy - 0.5 * momentum * velocity)
    for values, exact in [(density, 0.26557), (velocity, 0.92745), (pressure, 0.30313)]:
        np.testing.assert_allclose(values, exact, rtol=0.005)


def test_ising_magnetisation_is_onsagers(compiled_device):
    simulation, _ = simulate("ising", compiled_device, 1500, shape=(96, 96))
    assert simulation["magnetisation"][50:].mean() == pytest.approx(0.9113, rel=0.01)


def test_heat_converges_at_second_order(compiled_device):
    errors = []
    for intervals in (20, 40, 80):
        wave = np.sin(np.pi * np.linspace(0, 1, intervals + 1))
        start, steps = np.outer(wave, wave), intervals**2 // 4
        simulation, _ = simulate("heat2d", compiled_device, steps, {"u": start})
        errors.append(abs(simulation["u"] - start * np.exp(-2 * np.pi**2 * 0.2 * steps / intervals**2)).max())
    np.testing.assert_allclose(np.log2(np.divide(errors[:-1], errors[1:])), 2, atol=0.02)


def cavity_in_numpy(n, steps, nu=0.1, dt=0.001):
    h, inner = 2 / (n - 1), np.s_[1:-1, 1:-1]
    u, v, p = np.zeros((3, n, n))

    def around(a):
        return a[1:-1, 2:], a[1:-1, :-2], a[2:, 1:-1], a[:-2, 1:-1]

    def gradient(a):
        east, west, north, south = around(a)
        return (east - west) / (2 * h), (north - south) / (2 * h)

    def tendency(a):
        _, west, _, south = around(a)
        return (
            nu * (sum(around(a)) - 4 * a[inner]) / h**2
            - (u[inner] * (a[inner] - west) + v[inner] * (a[inner] - south)) / h
        )

    for _ in range(steps):
        (ux, uy), (vx, vy) = gradient(u), gradient(v)
        source = (ux + vy) / dt - ux**2 - 2 * uy * vx - vy**2
        for _ in range(50):
            p[inner] = (sum(around(p)) - h**2 * source) / 4
            p[:, -1] = p[:, -2]
            p[0] = p[1]
            p[:, 0] = p[:, 1]
            p[-1] = 0
        px, py = gradient(p)
        u[inner], v[inner] = u[inner] + dt * (tendency(u) - px), v[inner] + dt * (tendency(v) - py)
        u[-1] = 1
    return {"u": u, "v": v, "p": p}


def test_cavity_matches_a_numpy_solver(compiled_device):
    simulation, _ = simulate("cavity", compiled_device, 200, shape=(41, 41), real="float64")
    for name, expected in cavity_in_numpy(41, 200).items():
        assert abs(expected).max() > 0.1
        np.testing.assert_allclose(simulation[name], expected, rtol=0, atol=1e-10, err_msg=name)


def test_sor_reaches_the_analytic_solution(fast_device):
    simulation, report = simulate("sor", fast_device, 5000, shape=(65, 65))
    wave = np.sin(np.pi * np.linspace(0, 1, 65))
    assert report.stopped and abs(simulation["u"] - np.outer(wave, wave)).max() < 3e-4
