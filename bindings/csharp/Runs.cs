using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Gridstep;

public sealed record Options
{
    /// <summary>Of the grid, if no array tells it.</summary>
    public IReadOnlyList<long> Shape { get; init; } = [];
    /// <summary>F32 or F64; by default it follows the arrays, else F32.</summary>
    public ElementType Real { get; init; }
    /// <summary>Forces a schedule; it is an error if that one declines the program.</summary>
    public string? Schedule { get; init; }
    /// <summary>The most CPU threads to use; 0 for all.</summary>
    public int Threads { get; init; }
    public ulong Seed { get; init; }
    /// <summary>Never fuse a multiply with an add.</summary>
    public bool Strict { get; init; }
    /// <summary>Treat subnormals as zero; only on "cpu".</summary>
    public bool Flush { get; init; }
    /// <summary>Fail at the first NaN or infinity; only on "reference".</summary>
    public bool StopAtNonFinite { get; init; }

    internal static readonly Options Defaults = new();

    internal unsafe Native.Options* ToNative(Scope scope, bool isWatched)
    {
        Native.Options* made = scope.Allocate<Native.Options>(1);
        *made = new()
        {
            Axes = Shape.Count,
            Real = Real,
            Schedule = scope.Text(Schedule),
            Threads = Threads,
            Seed = Seed,
            Strict = Convert.ToByte(Strict),
            Flush = Convert.ToByte(Flush),
            StopAtNonFinite = Convert.ToByte(StopAtNonFinite),
            Progress = isWatched ? &Watcher.Notify : null,
        };
        for (int axis = 0; axis < Math.Min(Shape.Count, Native.MaxAxes); axis++) made->Shape[axis] = Shape[axis];
        return made;
    }
}

/// <summary>What a run did. It is stopped if <c>until</c> ended it; its depth is steps per trip to memory.</summary>
public sealed record Report(
    long Steps, bool Stopped, string Schedule, int Depth, double CompileSeconds, double RunSeconds);

/// <summary>Carries progress and cancellation into one run on this thread, and exceptions out of it.</summary>
internal sealed unsafe class Watcher : IDisposable
{
    [ThreadStatic] private static Watcher? current;
    private readonly Watcher? outer = current;
    private readonly IProgress<long>? progress;
    private readonly CancellationToken cancellation;
    private ExceptionDispatchInfo? thrown;

    public Watcher(IProgress<long>? progress, CancellationToken cancellation)
    {
        cancellation.ThrowIfCancellationRequested();
        (this.progress, this.cancellation, current) = (progress, cancellation, this);
    }

    [UnmanagedCallersOnly]
    public static byte Notify(void* context, long steps)
    {
        Watcher watcher = current!;
        try
        {
            watcher.progress?.Report(steps);
            return Convert.ToByte(!watcher.cancellation.IsCancellationRequested);
        }
        catch (Exception exception)
        {
            watcher.thrown = ExceptionDispatchInfo.Capture(exception);
            return 0;
        }
    }

    public Report Conclude(Status status, Native.Report* report)
    {
        thrown?.Throw();
        Native.Check(status);
        if (report->Cancelled != 0) throw new OperationCanceledException(cancellation);
        return new(report->Steps, report->Stopped != 0, Native.Text(report->Schedule), report->Depth,
            report->CompileSeconds, report->RunSeconds);
    }

    public void Dispose() => current = outer;
}
