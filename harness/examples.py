"""The programs in examples/, and the command in each one's header."""

import re

from harness import capi

EXAMPLES = sorted(path.stem for path in (capi.ROOT / "examples").glob("*.gstep"))


def header_arguments(name: str) -> str:
    text = (capi.ROOT / f"examples/{name}.gstep").read_text()
    return str(re.findall(r"^#   gridstep (run .*) -o out/$", text, re.MULTILINE)[0])
