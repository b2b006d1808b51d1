// The C# binding, on each device that the arguments name. It needs no test framework, and so no registry.
using System.Runtime.CompilerServices;
using Gridstep;

static partial class Tests
{
    /// <summary>The samples in the docs, which tests/installation puts beside this file.</summary>
    static partial void RunSamples();

    static void Main(string[] ids)
    {
        Expect(Device.List()[0] is { Id: "cpu", Reason: "", TotalBytes: > 0 });
        foreach (string id in ids)
        {
            using var device = new Device(id);
            Arrays(device);
            Operators(device);
            Simulations(device);
            Kernels(device);
            Finalizers(id);
        }
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Expect(Usage.Current is { Arrays: 0, Programs: 0, Operators: 0, Simulations: 0, Queues: 0, Events: 0 });
        Expect(Usage.Current is { UserKernels: 0, PinnedBytes: 0, Compilations: > 0 });
        RunSamples();
        GC.KeepAlive(new DeviceArray<int>(new Device(ids[0]), 5)); // The process ends with live handles.
    }

    static void Expect(bool holds, [CallerArgumentExpression(nameof(holds))] string what = "")
    {
        if (!holds) throw new InvalidOperationException($"failed: {what}");
    }

    static T Throws<T>(string words, Action work) where T : Exception
    {
        try
        {
            work();
        }
        catch (T exception)
        {
            Expect(exception.Message.Contains(words), exception.Message);
            return exception;
        }
        throw new InvalidOperationException($"not refused: {words}");
    }

    static void Arrays(Device device)
    {
        using var a = DeviceArray.From<int>(device, [1, 2, 3, 4], 2, 2);
        using var b = new DeviceArray<int>(device, 4);
        using var queue = new DeviceQueue(device);
        using var host = new HostArray<int>(device, 4);
        a.Write(3, [9]);
        host.CopyFrom(a, queue);
        host.Span[0] += 6;
        host.CopyTo(a, queue);
        b.CopyFrom(a, queue);
        Expect(b.ToArray() is [7, 2, 3, 9] && a.Shape is [2, 2]);
        Throws<GridstepException>("one length", () => a.CopyFrom([1]));
        Throws<GridstepException>("the array has 4", () => a.Read(-1, new int[1]));
        Throws<NotSupportedException>("Int16", () => _ = new DeviceArray<short>(device, 1));
        b.Dispose();
        Throws<ObjectDisposedException>("", () => b.ToArray());
    }

    static void Operators(Device device)
    {
        using var x = DeviceArray.From<double>(device, [1, 2, 3]);
        Operator offset = Operator.Offset(3), square = Operator.Power(2);
        Expect(offset.Then(square).Apply<double>(x).ToArray() is [16, 25, 36]);
        Expect((2 * offset * square - square).Apply<double>(x).ToArray() is [7, 36, 99]);
        Expect(new Operator("sum(a*y)", [("a", Value.Later)]).Reduce(x, [("a", x)]) == 14);
        Expect(new Operator("sum(x > k)", [("k", 1)]).ReduceInteger(x) == 2);
        Throws<GridstepException>("are F64, not F32", () => offset.Apply<float>(x));
        Throws<GridstepException>("nonsense", () => offset.Apply(x, x, options: new() { Schedule = "nonsense" }));
        Expect(new Operator("u = u[-1]", boundary: "periodic").Iterate(x, 4).Steps == 4 && x.ToArray() is [3, 1, 2]);
        Parallel.For(0, 500, new ParallelOptions { MaxDegreeOfParallelism = 16 }, k =>
        {
            Expect(offset.Apply<double>(x, [("amount", (double)k)]).ToArray()[1] == 1 + k);
            Throws<GridstepException>($"`n{k}`", () => offset.Apply(x, x, [($"n{k}", 1)]));
        });
    }

    sealed class Immediately(Action<long> action) : IProgress<long>
    {
        public void Report(long steps) => action(steps);
    }

    static void Simulations(Device device)
    {
        using var program = new StepProgram("""
            param rate = 1.0
            field u, v: real[i]
            step:
                u += rate
                record first = u(0) every 1000000
            """);
        using var u = DeviceArray.From<double>(device, [1, 2, 3]);
        using var simulation = new Simulation(program, device, [("u", u)]);
        simulation.Set("rate", 2);
        simulation.Resume(999998);
        Expect(simulation.Run(3) is { Steps: 3, Stopped: false, Depth: > 0 } && u.ToArray() is [7, 8, 9]);
        Expect(simulation.GetRecord<double>("first") is { Steps: [1000000], Values: [5], Shape: [1] });
        Expect(simulation.Get("rate") == 2 && simulation.GetArray<double>("v").Length == 3);

        using var source = new CancellationTokenSource();
        const long Endless = 1_000_000_000_000;
        Throws<OperationCanceledException>("",
            () => simulation.Run(Endless, new Immediately(_ => source.Cancel()), source.Token));
        Throws<IOException>("mine", () => simulation.Run(Endless, new Immediately(_ => throw new IOException("mine"))));
        Expect(simulation.Step > 1000001 && u.ToArray()[0] == 1 + 2 * (simulation.Step - 999998));

        var sized = new Options { Shape = [100], Real = ElementType.F64 };
        Expect(new Simulation(program, device, options: sized).GetArray<double>("u").Length == 100);
        Expect(program.Symbols[1] == new Symbol("u", SymbolKind.Field, ElementType.Real, 1, 0));
        Expect(program.Explain("cpu", sized, 10) is { Depth: > 0, Plan: not "", Source: not "" });
        var error = Throws<GridstepException>("nothing",
            () => _ = new StepProgram("field u: f32[i]\nstep: u = nothing", "é"));
        Expect(error is { Status: Status.Source, FileName: "é", Line: 2, Column: 11 });
    }

    static void Kernels(Device device)
    {
        using var y = new DeviceArray<float>(device, 3);
        using var fill = new Kernel(device, "KERNEL void f(float *y, float a) { grid_for(i, 0, 3) y[i] = a*i; }", "f");
        fill.Run(3, [y, 0.5]);
        Expect(y.ToArray() is [0, 0.5f, 1]);
        if (!device.Id.StartsWith("opencl")) return;

        const string Code = "kernel void g(global float *y, int2 p, local int *s) { s[0] = p.x*p.y; y[0] = s[0] + K; }";
        using var native = new Kernel(device, Code, "g",
            new() { Language = KernelLanguage.OpenCL, CompilerOptions = ["-DK=1"] });
        native.Launch(new Grid(1, 1), [y, Value.Of((6, 7)), Value.Local(4)]);
        Expect(y.ToArray()[0] == 43 && native.ResidentBlocks(1) == 1);
    }

    // Handles are dropped in every order while the collector runs, and disposed while others use them.
    static void Finalizers(string id) => Parallel.For(0, 200, i =>
    {
        var device = new Device(id);
        var (x, queue) = (DeviceArray.From<int>(device, [i, 0]), new DeviceQueue(device));
        if (i % 2 == 0) device.Dispose();
        Operator add = new("x + 1");
        add.Apply(x, x, queue: queue);
        if (i % 20 == 0) GC.Collect();
        Task disposal = Task.Run(i % 3 == 0 ? add.Dispose : queue.Dispose);
        int applied = 1;
        try
        {
            for (; applied < 5; applied++) add.Apply(x, x, queue: queue);
        }
        catch (ObjectDisposedException) { }
        disposal.Wait();
        Expect(x.ToArray()[0] == i + applied);
    });
}
