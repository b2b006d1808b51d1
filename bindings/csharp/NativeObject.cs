using System.Runtime.InteropServices;

namespace Gridstep;

/// <summary>Owns a handle. The library keeps alive what each one needs, so any thread may dispose or finalize them, in
/// any order, even during a call.</summary>
public abstract unsafe class NativeObject : SafeHandle
{
    private readonly delegate*<nint, void> release;

    private protected NativeObject(delegate*<nint, void> release) : base(0, ownsHandle: true) => this.release = release;

    public sealed override bool IsInvalid => handle == 0;

    protected sealed override bool ReleaseHandle()
    {
        release(handle);
        return true;
    }
}
