using static Gridstep.Native;
using Arguments = System.ReadOnlySpan<(string Name, Gridstep.Value Value)>;

namespace Gridstep;

/// <summary>An immutable function of arrays. However they are combined, they run as one kernel.</summary>
[System.Diagnostics.CodeAnalysis.SuppressMessage("Naming", "CA1716", Justification = "It is the library's own term.")]
public sealed unsafe class Operator : NativeObject
{
    /// <summary>A short form, such as "(x + a)**2", with its defaults and a boundary rule such as "periodic".</summary>
    public Operator(string text, Arguments defaults = default, string? boundary = null) : base(&gstep_operator_release)
    {
        using var scope = Scope.Open();
        Check(gstep_operator_parse(scope.Text(text), scope.Text(boundary), List(scope, defaults), defaults.Length,
            out handle));
    }

    private Operator(Status status, nint op) : base(&gstep_operator_release)
    {
        Check(status);
        handle = op;
    }

    public static Operator Offset(double amount) => new(gstep_operator_offset(amount, out nint op), op);
    public static Operator Power(int exponent) => new(gstep_operator_power(exponent, out nint op), op);

    /// <summary>second(this(x)).</summary>
    public Operator Then(Operator second) => new(gstep_operator_compose(this, second, out nint op), op);

    public static Operator operator +(Operator a, Operator b) => new(gstep_operator_add(a, b, out nint op), op);
    public static Operator operator *(Operator a, Operator b) => new(gstep_operator_multiply(a, b, out nint op), op);
    public static Operator operator *(double factor, Operator a) =>
        new(gstep_operator_scale(a, factor, out nint op), op);
    public static Operator operator *(Operator a, double factor) => factor * a;

    public static Operator operator -(Operator a)
    {
        using var negation = new Operator("-x");
        return a.Then(negation);
    }

    public static Operator operator -(Operator a, Operator b)
    {
        using Operator negated = -b;
        return a + negated;
    }

    /// <summary>Sets the output to op(input), converting as an assignment does. It may be the input.</summary>
    public void Apply(DeviceArray input, DeviceArray output, Arguments arguments = default, DeviceQueue? queue = null,
        Options? options = null)
    {
        using var scope = Scope.Open();
        Call call = CallOf(scope, arguments, queue, options);
        Check(gstep_apply(this, input, output, &call));
    }

    /// <summary>Returns op(input) as a new array. It throws unless the result's elements are of that type.</summary>
    public DeviceArray<T> Apply<T>(DeviceArray input, Arguments arguments = default, DeviceQueue? queue = null,
        Options? options = null) where T : unmanaged
    {
        using var scope = Scope.Open();
        Call call = CallOf(scope, arguments, queue, options);
        Check(gstep_apply_new(this, input, &call, out nint array));
        return new(array);
    }

    /// <summary>Applies it in place that many times, blocked in time. See <see cref="Simulation.Run"/>.</summary>
    public Report Iterate(DeviceArray array, long steps, Arguments arguments = default, Options? options = null,
        IProgress<long>? progress = null, CancellationToken cancellation = default)
    {
        using var scope = Scope.Open();
        using var watcher = new Watcher(progress, cancellation);
        Call call = CallOf(scope, arguments, null, null);
        Native.Report report;
        call.Options = (options ?? Options.Defaults).ToNative(scope, true);
        call.Report = &report;
        return watcher.Conclude(gstep_iterate(this, array, steps, &call), &report);
    }

    /// <summary>For an operator that ends in a number, such as "sum(x*y)".</summary>
    public double Reduce(DeviceArray input, Arguments arguments = default, Options? options = null)
    {
        using var scope = Scope.Open();
        Call call = CallOf(scope, arguments, null, options);
        Check(gstep_reduce(this, input, &call, out double result));
        return result;
    }

    public long ReduceInteger(DeviceArray input, Arguments arguments = default, Options? options = null)
    {
        using var scope = Scope.Open();
        Call call = CallOf(scope, arguments, null, options);
        Check(gstep_reduce_integer(this, input, &call, out long result));
        return result;
    }

    private static Argument* List(Scope scope, Arguments arguments)
    {
        Argument* list = scope.Allocate<Argument>(arguments.Length);
        for (int i = 0; i < arguments.Length; i++) list[i] = arguments[i].Value.ForOperator(scope, arguments[i].Name);
        return list;
    }

    private static Call CallOf(Scope scope, Arguments arguments, DeviceQueue? queue, Options? options) => new()
    {
        Arguments = List(scope, arguments),
        ArgumentCount = arguments.Length,
        Queue = scope.Hold(queue),
        Options = options is null ? null : options.ToNative(scope, false),
    };
}
