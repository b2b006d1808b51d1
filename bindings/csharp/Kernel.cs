using System.Text;
using static Gridstep.Native;

namespace Gridstep;

public enum KernelLanguage { Portable, Cuda, CudaBinary, OpenCL }

public sealed record KernelOptions
{
    public KernelLanguage Language { get; init; }
    /// <summary>For CUDA C++ or OpenCL C, such as "-DWIDTH=4".</summary>
    public IReadOnlyList<string> CompilerOptions { get; init; } = [];
    /// <summary>Where errors and debuggers say that the code is.</summary>
    public string? FileName { get; init; }
    public int FirstLine { get; init; } = 1;
    /// <summary>The most CPU threads to use; 0 for all.</summary>
    public int Threads { get; init; }
    public bool Debug { get; init; }
}

public readonly record struct Size3(long X, long Y = 1, long Z = 1)
{
    public static implicit operator Size3(long x) => new(x);
}

/// <summary>In a cooperative launch all blocks are resident at once, or it is refused.</summary>
public readonly record struct Grid(Size3 Blocks, Size3 Threads, int SharedBytes = 0, bool Cooperative = false)
{
    internal unsafe Native.Grid ToNative()
    {
        Native.Grid grid = default;
        (grid.SharedBytes, grid.Cooperative) = (checked((nuint)SharedBytes), Convert.ToByte(Cooperative));
        (grid.Blocks[0], grid.Blocks[1], grid.Blocks[2]) = Blocks;
        (grid.Threads[0], grid.Threads[1], grid.Threads[2]) = Threads;
        return grid;
    }
}

/// <summary>The caller's own device code, compiled for one device. It is immutable.</summary>
public sealed unsafe class Kernel : NativeObject
{
    public Kernel(Device device, string code, string name, KernelOptions? options = null)
        : this(device, Encoding.UTF8.GetBytes(code), name, options) { }

    public Kernel(Device device, ReadOnlySpan<byte> code, string name, KernelOptions? options = null)
        : base(&gstep_kernel_release)
    {
        using var scope = Scope.Open();
        options ??= new();
        var source = new Source
        {
            Code = scope.Bytes(code),
            Name = scope.Text(name),
            Language = options.Language,
            Size = (nuint)code.Length,
            FileName = scope.Text(options.FileName),
            FirstLine = options.FirstLine,
            Options = scope.Allocate<nint>(options.CompilerOptions.Count),
            OptionCount = options.CompilerOptions.Count,
            Threads = options.Threads,
            Debug = Convert.ToByte(options.Debug),
        };
        for (int i = 0; i < source.OptionCount; i++) source.Options[i] = (nint)scope.Text(options.CompilerOptions[i]);
        Check(gstep_kernel_create(device, &source, out handle));
    }

    /// <summary>Runs a portable kernel. The work is the length of its longest grid_for.</summary>
    public void Run(long work, ReadOnlySpan<Value> values, DeviceQueue? queue = null)
    {
        using var scope = Scope.Open();
        Check(gstep_kernel_run(this, work, List(scope, values), values.Length, scope.Hold(queue)));
    }

    /// <summary>Launches a kernel in any other language.</summary>
    public void Launch(Grid grid, ReadOnlySpan<Value> values, DeviceQueue? queue = null)
    {
        using var scope = Scope.Open();
        Native.Grid sizes = grid.ToNative();
        Check(gstep_kernel_launch(this, &sizes, List(scope, values), values.Length, scope.Hold(queue)));
    }

    /// <summary>The most blocks of a cooperative launch.</summary>
    public long ResidentBlocks(Size3 threads, int sharedBytes = 0)
    {
        Native.Grid sizes = new Grid(1, threads, sharedBytes).ToNative();
        Check(gstep_kernel_resident_blocks(this, &sizes, out long blocks));
        return blocks;
    }

    private static Native.Value* List(Scope scope, ReadOnlySpan<Value> values)
    {
        Native.Value* list = scope.Allocate<Native.Value>(values.Length);
        for (int i = 0; i < values.Length; i++) list[i] = values[i].ForKernel(scope);
        return list;
    }
}
