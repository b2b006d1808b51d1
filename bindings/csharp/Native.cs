using System.Runtime.InteropServices;

namespace Gridstep;

/// <summary>gridstep.h. The runtime keeps each SafeHandle alive and open during a call.</summary>
internal static unsafe partial class Native
{
    private const string Library = "gridstep";

    public static void Check(Status status)
    {
        if (status != Status.Ok) throw GridstepException.FromLibrary(status);
    }

    public static string Text(byte* utf8) => Marshal.PtrToStringUTF8((nint)utf8) ?? "";

    [DllImport(Library)] public static extern byte* gstep_last_error();
    [DllImport(Library)] public static extern Position gstep_last_error_position();
    [DllImport(Library)] public static extern int gstep_device_list(DeviceInfo* infos, int capacity);
    [DllImport(Library)] public static extern Status gstep_device_open(byte* id, out nint device);
    [DllImport(Library)] public static extern byte* gstep_device_id(SafeHandle device);
    [DllImport(Library)] public static extern Status gstep_device_limit_pool(SafeHandle device, nuint bytes);
    [DllImport(Library)] public static extern Status gstep_device_trim(SafeHandle device);
    [DllImport(Library)] public static extern void gstep_device_release(nint device);
    [DllImport(Library)] public static extern Usage gstep_get_usage();
    [DllImport(Library)] public static extern Status gstep_queue_create(SafeHandle device, out nint queue);
    [DllImport(Library)] public static extern Status gstep_queue_wrap(SafeHandle device, nint native, out nint queue);
    [DllImport(Library)] public static extern nint gstep_queue_native(SafeHandle queue);
    [DllImport(Library)] public static extern Status gstep_queue_finish(SafeHandle queue);
    [DllImport(Library)]
    public static extern Status gstep_queue_write(nint queue, SafeHandle array, nuint first, nuint count, void* data);
    [DllImport(Library)]
    public static extern Status gstep_queue_read(nint queue, SafeHandle array, nuint first, nuint count, void* data);
    [DllImport(Library)] public static extern void gstep_queue_release(nint queue);
    [DllImport(Library)] public static extern Status gstep_event_record(SafeHandle queue, out nint made);
    [DllImport(Library)] public static extern Status gstep_event_wait(SafeHandle awaited, nint queue);
    [DllImport(Library)] public static extern void gstep_event_release(nint released);
    [DllImport(Library)]
    public static extern Status gstep_array_create(SafeHandle device, Layout* layout, out nint array);
    [DllImport(Library)]
    public static extern Status gstep_array_wrap(SafeHandle device, nint memory, Layout* layout, out nint array);
    [DllImport(Library)] public static extern Layout gstep_array_layout(nint array);
    [DllImport(Library)] public static extern Status gstep_array_copy(SafeHandle to, SafeHandle from, nint queue);
    [DllImport(Library)] public static extern Status gstep_array_native(SafeHandle array, nint queue, out nint memory);
    [DllImport(Library)] public static extern void gstep_array_release(nint array);
    [DllImport(Library)]
    public static extern Status gstep_host_allocate(SafeHandle device, nuint bytes, out nint memory);
    [DllImport(Library)] public static extern void gstep_host_free(nint memory);
    [DllImport(Library)]
    public static extern Status gstep_program_parse(byte* source, byte* fileName, out nint program);
    [DllImport(Library)] public static extern Symbol* gstep_program_symbol(nint program, int index);
    [DllImport(Library)] public static extern void gstep_program_release(nint program);
    [DllImport(Library)]
    public static extern Status gstep_explain(SafeHandle program, byte* target, Options* options, long steps,
        Explanation* explanation);
    [DllImport(Library)] public static extern void gstep_explanation_free(Explanation* explanation);
    [DllImport(Library)]
    public static extern Status gstep_simulation_create(SafeHandle program, SafeHandle device, Binding* bindings,
        int count, Options* options, out nint simulation);
    [DllImport(Library)]
    public static extern Status gstep_simulation_set(SafeHandle simulation, byte* name, double value);
    [DllImport(Library)]
    public static extern Status gstep_simulation_set_integer(SafeHandle simulation, byte* name, long value);
    [DllImport(Library)]
    public static extern Status gstep_simulation_get(SafeHandle simulation, byte* name, out double value);
    [DllImport(Library)]
    public static extern Status gstep_simulation_get_integer(SafeHandle simulation, byte* name, out long value);
    [DllImport(Library)]
    public static extern Status gstep_simulation_array(SafeHandle simulation, byte* name, out nint array);
    [DllImport(Library)] public static extern Status gstep_simulation_resume(SafeHandle simulation, long step);
    [DllImport(Library)]
    public static extern Status gstep_simulation_run(SafeHandle simulation, long steps, Report* report);
    [DllImport(Library)]
    public static extern Status gstep_simulation_record(SafeHandle simulation, byte* name, Record* record);
    [DllImport(Library)] public static extern void gstep_record_free(Record* record);
    [DllImport(Library)] public static extern void gstep_simulation_release(nint simulation);
    [DllImport(Library)]
    public static extern Status gstep_operator_parse(byte* text, byte* boundary, Argument* parameters, int count,
        out nint op);
    [DllImport(Library)] public static extern Status gstep_operator_offset(double amount, out nint op);
    [DllImport(Library)] public static extern Status gstep_operator_power(int exponent, out nint op);
    [DllImport(Library)]
    public static extern Status gstep_operator_compose(SafeHandle first, SafeHandle second, out nint op);
    [DllImport(Library)]
    public static extern Status gstep_operator_scale(SafeHandle scaled, double factor, out nint op);
    [DllImport(Library)] public static extern Status gstep_operator_add(SafeHandle a, SafeHandle b, out nint op);
    [DllImport(Library)] public static extern Status gstep_operator_multiply(SafeHandle a, SafeHandle b, out nint op);
    [DllImport(Library)] public static extern void gstep_operator_release(nint op);
    [DllImport(Library)]
    public static extern Status gstep_apply(SafeHandle op, SafeHandle input, SafeHandle output, Call* call);
    [DllImport(Library)]
    public static extern Status gstep_apply_new(SafeHandle op, SafeHandle input, Call* call, out nint array);
    [DllImport(Library)]
    public static extern Status gstep_iterate(SafeHandle op, SafeHandle array, long steps, Call* call);
    [DllImport(Library)]
    public static extern Status gstep_reduce(SafeHandle op, SafeHandle input, Call* call, out double result);
    [DllImport(Library)]
    public static extern Status gstep_reduce_integer(SafeHandle op, SafeHandle input, Call* call, out long result);
    [DllImport(Library)]
    public static extern Status gstep_kernel_create(SafeHandle device, Source* source, out nint kernel);
    [DllImport(Library)]
    public static extern Status gstep_kernel_run(SafeHandle kernel, long work, Value* values, int count, nint queue);
    [DllImport(Library)]
    public static extern Status gstep_kernel_launch(SafeHandle kernel, Grid* grid, Value* values, int count,
        nint queue);
    [DllImport(Library)]
    public static extern Status gstep_kernel_resident_blocks(SafeHandle kernel, Grid* grid, out long blocks);
    [DllImport(Library)] public static extern void gstep_kernel_release(nint kernel);
}
