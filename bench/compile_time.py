"""Times compilation of the examples and of growing programs, and the refusal of programs past a limit."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import capi, large_programs
from harness.examples import EXAMPLES, header_arguments

Timed = tuple[subprocess.CompletedProcess[str], float]


def command(arguments: list[str], device: str, cache: str) -> Timed:
    environment = os.environ | {"GRIDSTEP_CACHE_DIR": cache, "POCL_KERNEL_CACHE": "0", "CUDA_CACHE_DISABLE": "1"}
    words = [str(capi.BUILD / "gridstep"), *arguments, "--device", device, "--json"]
    began = time.perf_counter()
    result = subprocess.run(words, cwd=capi.ROOT, env=environment, capture_output=True, text=True, check=False)
    return result, time.perf_counter() - began


def run(source: str, device: str, shape: str) -> Timed:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "p.gstep"
        path.write_text(source)
        return command(["run", str(path), "--shape", shape, "--steps", "100"], device, directory)


def cold_and_warm(example: str, device: str) -> tuple[float, float]:
    """Seconds that its header's command spends compiling, and then in all but its steps when run again."""
    with tempfile.TemporaryDirectory() as cache:
        cold, _ = command(header_arguments(example).split(), device, cache)
        warm, seconds = command(header_arguments(example).split(), device, cache)
    return json.loads(cold.stdout)["compile_seconds"], seconds - json.loads(warm.stdout)["run_seconds"]


def report_examples(device: str) -> None:
    times = {example: cold_and_warm(example, device) for example in EXAMPLES}
    for example in ("heat2d", max(times, key=lambda name: times[name][0])):
        print(f"{example}: {times[example][0]:.2f} s to compile; {1e3 * times[example][1]:.0f} ms from the cache")


def compile_seconds(source: str, device: str, shape: str = "4096") -> str:
    result, _ = run(source, device, shape)
    return f"{json.loads(result.stdout)['compile_seconds']:.2f}" if result.stdout else result.stderr[:200]


def main(device: str = "cpu") -> None:
    report_examples(device)
    print(f"\nSeconds to compile on {device}.\n\n| statements | 10 | 100 | 1000 |\n|---|--:|--:|--:|")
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
