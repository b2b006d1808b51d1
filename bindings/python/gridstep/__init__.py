"""Compiles what one step does to whole arrays, and runs the time loop on a GPU or the CPU."""

import os

from _gridstep_launcher import nvrtc_in_wheel

from . import _core, _errors
from ._arrays import Array, array, asarray, zeros
from ._devices import Device, DeviceInfo, Event, Queue, Usage, devices, usage
from ._errors import ArgumentError, CompilerError, DeviceError, Error, NonFiniteError, OutOfMemoryError, SourceError
from ._expressions import shift
from ._kernels import Kernel, Local, Parameter
from ._operators import Operator, trace
from ._options import Options, Report
from ._programs import Explanation, Program, Symbol
from ._simulations import Record, Simulation

__version__: str = _core.VERSION
__all__ = [
    "ArgumentError",
    "Array",
    "CompilerError",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "Event",
    "Explanation",
    "Kernel",
    "Local",
    "NonFiniteError",
    "Operator",
    "Options",
    "OutOfMemoryError",
    "Parameter",
    "Program",
    "Queue",
    "Record",
    "Report",
    "Simulation",
    "SourceError",
    "Symbol",
    "Usage",
    "array",
    "asarray",
    "devices",
    "shift",
    "trace",
    "usage",
    "zeros",
]

_core.configure(Array, _errors.make_error)
if _nvrtc := nvrtc_in_wheel():
    _core.suggest_nvrtc(os.fsencode(_nvrtc))
