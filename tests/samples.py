"""The code samples in the README and the docs."""

import re
from typing import NamedTuple

from harness import capi


class Sample(NamedTuple):
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def _read(path):
    text = path.read_text()
    for block in re.finditer(r"^```(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        is_program = not block[1] and re.search(r"^step:", block[2], re.MULTILINE)
        yield Sample(path.name, text.count("\n", 0, block.start()) + 1, "gstep" if is_program else block[1], block[2])


SAMPLES = [sample for path in [capi.ROOT / "README.md", *sorted(capi.ROOT.glob("docs/*.md"))] for sample in _read(path)]


def samples(language, page=None):
    return [sample for sample in SAMPLES if sample.language == language and page in (None, sample.page)]


def builds_gridstep(sample):
    """tests/installation runs these, in a copy of the checkout."""
    return sample.page == "installing.md" or sample.language == "csharp" or sample.text.startswith("make ")
