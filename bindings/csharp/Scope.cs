using System.Runtime.InteropServices;
using System.Text;

namespace Gridstep;

/// <summary>Keeps the memory and handles that one call's structs point to.</summary>
internal sealed unsafe class Scope : IDisposable
{
    // Each thread reuses one, so that a small call makes no garbage.
    [ThreadStatic] private static Scope? idle;
    private readonly List<nint> blocks = [];
    private readonly List<SafeHandle> held = [];

    public static Scope Open()
    {
        Scope scope = idle ?? new Scope();
        idle = null;
        return scope;
    }

    public T* Allocate<T>(int count) where T : unmanaged
    {
        if (count == 0) return null;
        blocks.Add((nint)NativeMemory.AllocZeroed((nuint)count, (nuint)sizeof(T)));
        return (T*)blocks[^1];
    }

    /// <summary>With a NUL after it.</summary>
    public byte* Bytes(ReadOnlySpan<byte> bytes)
    {
        byte* copy = Allocate<byte>(bytes.Length + 1);
        bytes.CopyTo(new Span<byte>(copy, bytes.Length));
        return copy;
    }

    public byte* Text(string? text)
    {
        if (text is null) return null;
        if (text.Contains('\0')) throw new ArgumentException("the text has a NUL character; remove it", nameof(text));
        int size = Encoding.UTF8.GetByteCount(text);
        byte* copy = Allocate<byte>(size + 1);
        Encoding.UTF8.GetBytes(text, new Span<byte>(copy, size));
        return copy;
    }

    public nint Hold(SafeHandle? handle)
    {
        if (handle is null) return 0;
        bool added = false;
        handle.DangerousAddRef(ref added);
        held.Add(handle);
        return handle.DangerousGetHandle();
    }

    public void Dispose()
    {
        foreach (nint block in blocks) NativeMemory.Free((void*)block);
        foreach (SafeHandle handle in held) handle.DangerousRelease();
        blocks.Clear();
        held.Clear();
        idle = this;
    }
}
