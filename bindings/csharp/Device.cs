using static Gridstep.Native;

namespace Gridstep;

/// <summary>A device, or a back end that has none. The reason is empty if it is available.</summary>
public sealed record DeviceInfo(string Id, string Name, string Driver, string Reason, long FreeBytes, long TotalBytes);

/// <summary>What the library has alive in this process.</summary>
public readonly record struct Usage(
    long Arrays, long Programs, long Operators, long Simulations, long Queues, long Events, long Kernels,
    long Compilations, long UsedBytes, long PooledBytes, long PinnedBytes, long UserKernels)
{
    public static Usage Current => gstep_get_usage();
}

public sealed unsafe class Device : NativeObject
{
    /// <summary>Opens "auto", "cpu", "cuda[:i]", "opencl[:i]" or "reference".</summary>
    public Device(string id = "auto") : base(&gstep_device_release)
    {
        using var scope = Scope.Open();
        Check(gstep_device_open(scope.Text(id), out handle));
        Id = Text(gstep_device_id(this));
    }

    public string Id { get; }

    /// <summary>This loads each back end's driver.</summary>
    public static IReadOnlyList<DeviceInfo> List()
    {
        using var scope = Scope.Open();
        var list = new DeviceInfo[gstep_device_list(null, 0)];
        Native.DeviceInfo* info = scope.Allocate<Native.DeviceInfo>(list.Length);
        int count = Math.Min(gstep_device_list(info, list.Length), list.Length);
        for (int i = 0; i < count; i++, info++)
            list[i] = new(Text(info->Id), Text(info->Name), Text(info->Driver), Text(info->Reason), info->FreeBytes,
                info->TotalBytes);
        return list[..count];
    }

    /// <summary>Bounds the memory that released arrays leave for reuse.</summary>
    public void LimitPool(long bytes) => Check(gstep_device_limit_pool(this, checked((nuint)bytes)));

    /// <summary>Frees all pooled memory, and all kernels that nothing is using.</summary>
    public void Trim() => Check(gstep_device_trim(this));
}

/// <summary>Work that is given a queue runs in order, and the call may return before it is done.</summary>
public sealed unsafe class DeviceQueue : NativeObject
{
    public DeviceQueue(Device device) : base(&gstep_queue_release) => Check(gstep_queue_create(device, out handle));

    /// <summary>Adopts a CUstream or a cl_command_queue, which stays the caller's.</summary>
    public DeviceQueue(Device device, nint native) : base(&gstep_queue_release) =>
        Check(gstep_queue_wrap(device, native, out handle));

    public nint NativeQueue => gstep_queue_native(this);

    public void Finish() => Check(gstep_queue_finish(this));
}

/// <summary>It happens when all that the queue has been given so far is done.</summary>
public sealed unsafe class DeviceEvent : NativeObject
{
    public DeviceEvent(DeviceQueue queue) : base(&gstep_event_release) => Check(gstep_event_record(queue, out handle));

    /// <summary>Holds back the queue's later work until the event; with no queue, waits for it.</summary>
    public void Wait(DeviceQueue? queue = null)
    {
        using var scope = Scope.Open();
        Check(gstep_event_wait(this, scope.Hold(queue)));
    }
}
