"""An exception for each status of the C API."""


class Error(Exception):
    """A failure in the library. The message has the cause and the remedy, and the attributes its place, if any."""

    filename: str | None = None
    line: int | None = None
    column: int | None = None


class SourceError(Error):
    """A program, an operator or a kernel is invalid, or fails a check for these sizes and parameters."""


class ArgumentError(Error, ValueError):
    """A name, shape, type or option does not fit."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out."""


class DeviceError(Error):
    """The device is absent, or its driver reported a failure."""


class CompilerError(Error):
    """The device's compiler is missing or failed."""


class NonFiniteError(Error, FloatingPointError):
    """`stop_at_nonfinite` found a NaN or an infinity."""


def make_error(status: int, message: str, filename: str, line: int, column: int) -> Error:
    classes = Error, SourceError, ArgumentError, OutOfMemoryError, DeviceError, CompilerError, NonFiniteError
    error = classes[status](message)
    error.filename, error.line, error.column = filename or None, line or None, column or None
    return error
