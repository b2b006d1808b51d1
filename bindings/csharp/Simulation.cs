using static Gridstep.Native;

namespace Gridstep;

/// <summary>The rows that a <c>record</c> has gathered. The first axis of the shape counts them.</summary>
public sealed record Record<T>(long[] Steps, T[] Values, long[] Shape);

/// <summary>A program's state on one device. Each run updates the bound arrays in place.</summary>
public sealed unsafe class Simulation : NativeObject
{
    public Simulation(StepProgram program, Device device, ReadOnlySpan<(string Name,
        DeviceArray Array)> arrays = default,
        Options? options = null) : base(&gstep_simulation_release)
    {
        using var scope = Scope.Open();
        Binding* bindings = scope.Allocate<Binding>(arrays.Length);
        for (int i = 0; i < arrays.Length; i++)
            bindings[i] = new() { Name = scope.Text(arrays[i].Name), Array = scope.Hold(arrays[i].Array) };
        Native.Options* settings = (options ?? Options.Defaults).ToNative(scope, true);
        Check(gstep_simulation_create(program, device, bindings, arrays.Length, settings, out handle));
    }

    /// <summary>The steps done over all runs.</summary>
    public long Step => GetInteger("step");

    /// <summary>Runs <c>init:</c> if it is still due, then at most that many steps. Progress and cancellation are
    /// heeded about every 50 ms. A cancelled run throws after a whole step, and a later one goes on from
    /// there.</summary>
    public Report Run(long steps, IProgress<long>? progress = null, CancellationToken cancellation = default)
    {
        using var watcher = new Watcher(progress, cancellation);
        Native.Report report;
        return watcher.Conclude(gstep_simulation_run(this, steps, &report), &report);
    }

    /// <summary>Declares that the state was saved after that many steps, so that <c>init:</c> does not run.</summary>
    public void Resume(long step) => Check(gstep_simulation_resume(this, step));

    /// <summary>Sets a parameter or a scalar, with no recompilation.</summary>
    public void Set(string name, double value)
    {
        using var scope = Scope.Open();
        Check(gstep_simulation_set(this, scope.Text(name), value));
    }

    public void Set(string name, long value)
    {
        using var scope = Scope.Open();
        Check(gstep_simulation_set_integer(this, scope.Text(name), value));
    }

    public double Get(string name)
    {
        using var scope = Scope.Open();
        Check(gstep_simulation_get(this, scope.Text(name), out double value));
        return value;
    }

    public long GetInteger(string name)
    {
        using var scope = Scope.Open();
        Check(gstep_simulation_get_integer(this, scope.Text(name), out long value));
        return value;
    }

    /// <summary>A new handle to the live array of a field or table.</summary>
    public DeviceArray<T> GetArray<T>(string name) where T : unmanaged
    {
        using var scope = Scope.Open();
        Check(gstep_simulation_array(this, scope.Text(name), out nint array));
        return new(array);
    }

    public Record<T> GetRecord<T>(string name) where T : unmanaged
    {
        using var scope = Scope.Open();
        Record rows;
        Check(gstep_simulation_record(this, scope.Text(name), &rows));
        try
        {
            Element<T>.Require(rows.Layout.Type);
            long[] shape = new ReadOnlySpan<long>(rows.Layout.Shape, rows.Layout.Rank).ToArray();
            int count = checked((int)shape.Aggregate((product, size) => product * size));
            return new(new ReadOnlySpan<long>(rows.Steps, checked((int)shape[0])).ToArray(),
                new ReadOnlySpan<T>(rows.Values, count).ToArray(), shape);
        }
        finally
        {
            gstep_record_free(&rows);
        }
    }
}
