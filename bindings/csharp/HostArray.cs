using System.Runtime.InteropServices;
using static Gridstep.Native;

namespace Gridstep;

/// <summary>Zeroed host memory, pinned for a device, so that queued copies overlap with its other work. Only Dispose
/// frees it: a finalizer could not know that a Span still points there.</summary>
public sealed unsafe class HostArray<T> : IDisposable where T : unmanaged
{
    private readonly object gate = new();
    private nint memory;
    private DeviceEvent? lastCopy;

    public HostArray(Device device, int length)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(length);
        Type = Element<T>.Type;
        Check(gstep_host_allocate(device, (nuint)length * (nuint)sizeof(T), out memory));
        Length = length;
    }

    public ElementType Type { get; }
    public int Length { get; }

    /// <summary>Getting it waits for the queued copies.</summary>
    public Span<T> Span
    {
        get
        {
            lock (gate)
            {
                ObjectDisposedException.ThrowIf(memory == 0, this);
                AwaitCopies();
                return new((void*)memory, Length);
            }
        }
    }

    public void CopyTo(DeviceArray<T> array, DeviceQueue queue) => Copy(&gstep_queue_write, array, queue);

    public void CopyFrom(DeviceArray<T> array, DeviceQueue queue) => Copy(&gstep_queue_read, array, queue);

    public void Dispose()
    {
        lock (gate)
        {
            try
            {
                AwaitCopies();
            }
            catch (GridstepException)
            {
                // A device that has failed copies no more.
            }
            gstep_host_free(memory);
            memory = 0;
        }
    }

    private void Copy(delegate*<nint, SafeHandle, nuint, nuint, void*, Status> copy,
        DeviceArray<T> array, DeviceQueue queue)
    {
        array.RequireLength(Length);
        using var scope = Scope.Open();
        lock (gate)
        {
            ObjectDisposedException.ThrowIf(memory == 0, this);
            lastCopy?.Wait(queue);
            Check(copy(scope.Hold(queue), array, 0, (nuint)Length, (void*)memory));
            using DeviceEvent? earlier = lastCopy;
            lastCopy = new DeviceEvent(queue);
        }
    }

    private void AwaitCopies()
    {
        using DeviceEvent? awaited = lastCopy;
        lastCopy = null;
        awaited?.Wait();
    }
}
