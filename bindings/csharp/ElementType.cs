namespace Gridstep;

/// <summary>Real is a program's <c>real</c>, not yet decided. No array has that type.</summary>
public enum ElementType { Real, Bool, U8, I32, U32, I64, F32, F64 }

internal static class Element<T> where T : unmanaged
{
    public static ElementType Type => default(T) switch
    {
        bool => ElementType.Bool,
        byte => ElementType.U8,
        int => ElementType.I32,
        uint => ElementType.U32,
        long => ElementType.I64,
        float => ElementType.F32,
        double => ElementType.F64,
        _ => throw new NotSupportedException(
            $"gridstep has no arrays of {typeof(T).Name}; use bool, byte, int, uint, long, float or double"),
    };

    public static void Require(ElementType held)
    {
        if (held != Type)
            throw new GridstepException(Status.Argument, $"the elements are {held}, not {Type}; ask for that type");
    }
}
