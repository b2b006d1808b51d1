"""Writes the small inputs that the examples' commands read."""

from pathlib import Path
from typing import Any

import numpy as np


def save(name: str, values: Any, dtype: str = "float32") -> None:
    np.save(Path(__file__).with_name(f"{name}.npy"), np.asarray(values).astype(dtype))


def bump(*sizes: int) -> Any:
    squared_distance = sum((axis / size - 0.5) ** 2 for axis, size in zip(np.indices(sizes), sizes))
    return np.exp(-80 * squared_distance)


def main() -> None:
    rng = np.random.default_rng(0)
    save("bump1d", bump(1000))
    save("bump2d", bump(96, 96))
    save("bump3d", bump(24, 24, 24))
    save("soup", rng.random((96, 96)) < 0.3, "uint8")

    weights = np.array([4 / 9, *[1 / 9] * 4, *[1 / 36] * 4])
    save("populations", weights[:, None, None] * (1 + 0.1 * bump(32, 32)))
    disc = 60 + 130 * (bump(64, 64) > 0.01)
    save("noisy_disc", (disc + rng.normal(0, 10, (3, 64, 64))).clip(0, 255), "uint8")

    phase = (np.pi * 15 * (0.001 * np.arange(160) - 0.08)) ** 2
    save("ricker", (1 - 2 * phase) * np.exp(-phase))
    save("rates", np.linspace(0.1, 1, 1000))
    save("keys", rng.integers(-100, 1100, 256), "int64")


if __name__ == "__main__":
    main()
