"""Compiles the CUDA source on standard input into the library named by the argument, for driver.c to load."""

import re
import subprocess
import sys
from pathlib import Path

ENTRY = """
extern "C" int launch(unsigned blocks, unsigned threads, unsigned shared_bytes, void **parameters) {
    return gpu::launch([](void **given) { gpu::call(gridstep, given); }, blocks, threads, shared_bytes, parameters);
}
"""


def as_call(statement):
    operands = re.split(r'[,:\s]*"[=+]?[a-z]"', re.sub(r'[:\s]*"memory"', "", statement[2]))[1:]
    return f"ptx_{statement[1].replace('.', '_')}({', '.join(operands)})"


source = re.sub(r'asm(?: volatile)?\("([\w.]+)[^"]*"(.*)\)', as_call, sys.stdin.read())
source = re.sub(r"extern __shared__.*|_Pragma\(#text\)", "", source)
flags = "-O1 -w -shared -fPIC -ffp-contract=off -fno-strict-aliasing -fwrapv -U_FORTIFY_SOURCE -fno-gnu-unique"
checks = "-fsanitize=alignment -fsanitize-undefined-trap-on-error"
header = Path(__file__).with_name("threads.hpp")
command = ["g++", *flags.split(), *checks.split(), "-include", header, "-xc++", "-", "-o", sys.argv[1]]
sys.exit(subprocess.run(command, input=source + ENTRY, text=True, check=False).returncode)
