using System.Runtime.InteropServices;
using static Gridstep.Native;

namespace Gridstep;

/// <summary>What an operator or a kernel is given. Numbers and arrays convert to it by themselves.</summary>
public readonly unsafe struct Value
{
    private readonly Kind kind;
    private readonly double real;
    private readonly long integer;
    private readonly object? held;

    private Value(Kind kind, double real = 0, long integer = 0, object? held = null) =>
        (this.kind, this.real, this.integer, this.held) = (kind, real, integer, held);

    public static implicit operator Value(double real) => new(Kind.Real, real);
    public static implicit operator Value(long number) => new(Kind.Integer, integer: number);
    public static implicit operator Value(bool truth) => truth ? 1L : 0L;
    public static implicit operator Value(DeviceArray array) => new(Kind.Array, held: array);

    /// <summary>When an operator is made, this says only that the name is not its input.</summary>
    public static Value Later => new(Kind.Array);

    /// <summary>A struct, for a native kernel.</summary>
    public static Value Of<T>(T value) where T : unmanaged =>
        new(Kind.Bytes, integer: sizeof(T), held: MemoryMarshal.AsBytes(new ReadOnlySpan<T>(in value)).ToArray());

    /// <summary>For an OpenCL <c>__local</c> pointer.</summary>
    public static Value Local(int bytes) => new(Kind.Local, integer: bytes);

    internal Native.Value ForKernel(Scope scope) => new()
    {
        Kind = kind,
        Real = real,
        Integer = integer,
        Array = scope.Hold(held as DeviceArray),
        Bytes = held is byte[] bytes ? scope.Bytes(bytes) : null,
        Size = (nuint)integer,
    };

    internal Argument ForOperator(Scope scope, string name) => new()
    {
        Name = scope.Text(name),
        Type = kind switch
        {
            Kind.Real => ElementType.F64,
            Kind.Integer => ElementType.I64,
            Kind.Array => ElementType.Real,
            _ => throw new ArgumentException($"an operator takes only a number or an array for `{name}`"),
        },
        Real = real,
        Integer = integer,
        Array = scope.Hold(held as DeviceArray),
    };
}
