"""Times compilation from a cold cache as programs grow, and the refusal of programs past a limit."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import capi, large_programs


def run(source: str, device: str, shape: str) -> tuple[subprocess.CompletedProcess[str], float]:
    with tempfile.TemporaryDirectory() as directory:
        (Path(directory) / "p.gstep").write_text(source)
        environment = os.environ | {
            "GRIDSTEP_CACHE_DIR": directory,
            "POCL_KERNEL_CACHE": "0",
            "CUDA_CACHE_DISABLE": "1",
        }
        arguments = ["run", "p.gstep", "--shape", shape, "--steps", "100", "--device", device, "--json"]
        began = time.perf_counter()
        result = subprocess.run(
            [capi.BUILD / "gridstep", *arguments],
            cwd=directory,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        return result, time.perf_counter() - began


def compile_seconds(source: str, device: str, shape: str = "4096") -> str:
    result, _ = run(source, device, shape)
    return f"{json.loads(result.stdout)['compile_seconds']:.2f}" if result.stdout else result.stderr[:200]


def main(device: str = "cpu") -> None:
    print(f"Seconds to compile on {device}.\n\n| statements | 10 | 100 | 1000 |\n|---|--:|--:|--:|")
    for kind in ("pointwise", "stencil"):
        times = [
            compile_seconds(large_programs.statements(count, kind == "stencil"), device) for count in (10, 100, 1000)
        ]
        print(f"| {kind} | {' | '.join(times)} |", flush=True)
    stages = compile_seconds(large_programs.RUNGE_KUTTA, device, "64x64x64")
    print(f"\nFour Runge-Kutta stages of a 25-point stencil: {stages}")
    seconds, name = max(
        (run(source, "cpu", "9")[1], name) for name, (source, _) in large_programs.past_limits().items()
    )
    print(f"The slowest refusal of a program past a limit ({name}): {seconds:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
