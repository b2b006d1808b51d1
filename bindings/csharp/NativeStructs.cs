#pragma warning disable CS0649 // The library fills these in.

namespace Gridstep;

// The structs of gridstep.h, member for member. A C bool is a byte.
internal static unsafe partial class Native
{
    public const int MaxAxes = 3, MaxRank = 4;

    public enum Kind { Unknown, Array, Integer, Real, Bytes, Local }

    public struct Position { public fixed byte File[512]; public int Line, Column; }
    public struct Layout { public ElementType Type; public int Rank; public fixed long Shape[MaxRank]; }
    public struct Symbol { public byte* Name; public SymbolKind Kind; public ElementType Type; public int Axes, Items; }
    public struct Binding { public byte* Name; public nint Array; }
    public struct Record { public Layout Layout; public void* Values; public long* Steps; }
    public struct Grid { public fixed long Blocks[3], Threads[3]; public nuint SharedBytes; public byte Cooperative; }

    public struct DeviceInfo
    {
        public fixed byte Id[32], Name[128], Driver[512], Reason[512];
        public long FreeBytes, TotalBytes;
    }

    public struct Options
    {
        public int Axes;
        public fixed long Shape[MaxAxes];
        public ElementType Real;
        public byte* Schedule;
        public int Threads;
        public ulong Seed;
        public byte Strict, Flush, StopAtNonFinite;
        public delegate* unmanaged<void*, long, byte> Progress;
        public void* ProgressContext;
    }

    public struct Report
    {
        public long Steps;
        public byte Stopped, Cancelled;
        public byte* Schedule;
        public int Depth;
        public double CompileSeconds, RunSeconds;
    }

    public struct Argument
    {
        public byte* Name;
        public ElementType Type;
        public double Real;
        public long Integer;
        public nint Array;
    }

    public struct Call
    {
        public Argument* Arguments;
        public int ArgumentCount;
        public nint Queue;
        public Options* Options;
        public Report* Report;
    }

    public struct Source
    {
        public byte* Code, Name;
        public KernelLanguage Language;
        public nuint Size;
        public byte* FileName;
        public int FirstLine;
        public nint* Options;
        public int OptionCount, Threads;
        public byte Debug;
    }

    public struct Value
    {
        public Kind Kind;
        public double Real;
        public long Integer;
        public nint Array;
        public void* Bytes;
        public nuint Size;
    }

    public struct Explanation
    {
        public byte* Schedule;
        public int Depth;
        public long Tiles;
        public int SpillBytes;
        public byte* Plan, Source;
    }
}
