namespace Gridstep;

public enum Status { Ok, Source, Argument, Memory, Device, Compiler, NonFinite }

/// <summary>A failure in the library. The message has the cause and the remedy.</summary>
public sealed class GridstepException(Status status, string message) : Exception(message)
{
    public Status Status { get; } = status;
    public string FileName { get; private init; } = "";
    /// <summary>In a program, an operator or a kernel; 0 if there is no such place.</summary>
    public int Line { get; private init; }
    public int Column { get; private init; }

    internal static unsafe GridstepException FromLibrary(Status status)
    {
        Native.Position position = Native.gstep_last_error_position();
        return new(status, Native.Text(Native.gstep_last_error()))
        {
            FileName = Native.Text(position.File),
            Line = position.Line,
            Column = position.Column,
        };
    }
}
