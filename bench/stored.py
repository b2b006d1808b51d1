"""Peers' times in a JSON file, so that a tuning run need only time gridstep."""

import ctypes
import dataclasses
import json
from pathlib import Path

from bench.workers import Timing
from harness import capi
from harness.case import Case


class DeviceInfo(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_char * size) for name, size in (("id", 32), ("name", 128), ("driver", 512), ("reason", 512))),
        ("bytes", ctypes.c_uint64 * 2),
    ]


def hardware(device: str) -> str:
    infos = (DeviceInfo * 64)()
    count = capi.library.gstep_device_list(infos, len(infos))
    return next((info.name.decode() for info in infos[:count] if info.id.decode() in (device, f"{device}:0")), device)


class Store:
    """Times from other hardware, or for another count of steps, are never reused. With no path, nothing is kept."""

    def __init__(self, path: Path | None, device: str) -> None:
        self.path, self.hardware = path, hardware(device)
        self.entries = json.loads(path.read_text()) if path and path.exists() else {}

    def key(self, peer: str, case: Case) -> str:
        return f"{self.hardware}: {peer}: {case.name}: {case.steps} steps"

    def get(self, peer: str, case: Case) -> Timing | None:
        entry = self.entries.get(self.key(peer, case))
        return Timing(**entry) if entry else None

    def put(self, peer: str, case: Case, timing: Timing) -> None:
        """A peer that gave no time because of a problem is tried again by the next run."""
        if self.path and (timing.seconds or not timing.problems):
            self.entries[self.key(peer, case)] = dataclasses.asdict(timing)
            self.path.write_text(json.dumps(self.entries, indent=1, sort_keys=True) + "\n")
