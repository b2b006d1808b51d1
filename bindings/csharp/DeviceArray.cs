using static Gridstep.Native;

namespace Gridstep;

/// <summary>Dense, row-major elements on one device.</summary>
public abstract unsafe class DeviceArray : NativeObject
{
    private protected DeviceArray(nint array) : base(&gstep_array_release)
    {
        handle = array;
        Layout layout = gstep_array_layout(array);
        long[] shape = new ReadOnlySpan<long>(layout.Shape, layout.Rank).ToArray();
        (Type, Shape) = (layout.Type, shape.AsReadOnly());
        Length = shape.Aggregate(1L, (count, size) => count * size);
    }

    public ElementType Type { get; }
    public IReadOnlyList<long> Shape { get; }
    public long Length { get; }

    /// <summary>The memory, for other libraries; it lasts as long as the array. gridstep's work on it has ended, or
    /// with a queue, comes first there.</summary>
    public nint GetNativeMemory(DeviceQueue? queue = null)
    {
        using var scope = Scope.Open();
        Check(gstep_array_native(this, scope.Hold(queue), out nint memory));
        return memory;
    }

    /// <summary>Shares memory that stays the caller's: a device pointer, a cl_mem, or on the CPU a pointer.</summary>
    public static DeviceArray<T> Wrap<T>(Device device, nint memory, params long[] shape) where T : unmanaged
    {
        Layout layout = LayoutOf(Element<T>.Type, shape);
        Check(gstep_array_wrap(device, memory, &layout, out nint array));
        return new(array);
    }

    /// <summary>A copy of the values, with one axis unless a shape is given.</summary>
    public static DeviceArray<T> From<T>(Device device, ReadOnlySpan<T> values, params long[] shape) where T : unmanaged
    {
        var array = new DeviceArray<T>(device, shape.Length > 0 ? shape : [values.Length]);
        try
        {
            array.CopyFrom(values);
            return array;
        }
        catch
        {
            array.Dispose();
            throw;
        }
    }

    private protected static Layout LayoutOf(ElementType type, long[] shape)
    {
        var layout = new Layout { Type = type, Rank = shape.Length };
        for (int axis = 0; axis < Math.Min(shape.Length, MaxRank); axis++) layout.Shape[axis] = shape[axis];
        return layout;
    }
}

public sealed unsafe class DeviceArray<T> : DeviceArray where T : unmanaged
{
    /// <summary>An array of zeros.</summary>
    public DeviceArray(Device device, params long[] shape) : base(Create(device, shape)) { }

    internal DeviceArray(nint array) : base(array)
    {
        if (Type == Element<T>.Type) return;
        Dispose();
        Element<T>.Require(Type);
    }

    /// <summary>Overwrites it with values of the same length.</summary>
    public void CopyFrom(ReadOnlySpan<T> values)
    {
        RequireLength(values.Length);
        Write(0, values);
    }

    public void CopyTo(Span<T> values)
    {
        RequireLength(values.Length);
        Read(0, values);
    }

    /// <summary>Copies from an array of the same length, on any device.</summary>
    public void CopyFrom(DeviceArray<T> source, DeviceQueue? queue = null)
    {
        using var scope = Scope.Open();
        Check(gstep_array_copy(this, source, scope.Hold(queue)));
    }

    /// <summary>Copies the values to its elements from <paramref name="first"/> on.</summary>
    public void Write(long first, ReadOnlySpan<T> values)
    {
        fixed (T* data = values) Check(gstep_queue_write(0, this, (nuint)first, (nuint)values.Length, data));
    }

    public void Read(long first, Span<T> values)
    {
        fixed (T* data = values) Check(gstep_queue_read(0, this, (nuint)first, (nuint)values.Length, data));
    }

    public T[] ToArray()
    {
        T[] values = GC.AllocateUninitializedArray<T>(checked((int)Length));
        CopyTo(values);
        return values;
    }

    internal void RequireLength(int length)
    {
        if (length != Length)
            throw new GridstepException(Status.Argument,
                $"the array has {Length} elements, but the host's has {length}; use one length, or Read and Write");
    }

    private static nint Create(Device device, long[] shape)
    {
        Layout layout = LayoutOf(Element<T>.Type, shape);
        Check(gstep_array_create(device, &layout, out nint array));
        return array;
    }
}
