using static Gridstep.Native;

namespace Gridstep;

public enum SymbolKind { Field, Table, Parameter, Scalar, Record }

/// <summary>A name that a caller can give or read. Items is the length of a list of fields, else 0.</summary>
public sealed record Symbol(string Name, SymbolKind Kind, ElementType Type, int Axes, int Items);

public sealed record Explanation(string Schedule, int Depth, long Tiles, int SpillBytes, string Plan, string Source);

/// <summary>Checked text. It is immutable, and serves any device and size.</summary>
public sealed unsafe class StepProgram : NativeObject
{
    public StepProgram(string source, string? fileName = null) : base(&gstep_program_release)
    {
        using var scope = Scope.Open();
        Check(gstep_program_parse(scope.Text(source), scope.Text(fileName), out handle));
        var symbols = new List<Symbol>();
        for (Native.Symbol* next; (next = gstep_program_symbol(handle, symbols.Count)) != null;)
            symbols.Add(new(Text(next->Name), next->Kind, next->Type, next->Axes, next->Items));
        Symbols = symbols;
    }

    public static StepProgram Load(string path) => new(File.ReadAllText(path), path);

    public IReadOnlyList<Symbol> Symbols { get; }

    /// <summary>Plans a run on the options' shape, for a device's id or an architecture such as "sm_90".</summary>
    public Explanation Explain(string target, Options options, long steps)
    {
        using var scope = Scope.Open();
        Native.Explanation made;
        Check(gstep_explain(this, scope.Text(target), options.ToNative(scope, false), steps, &made));
        try
        {
            return new(Text(made.Schedule), made.Depth, made.Tiles, made.SpillBytes, Text(made.Plan),
                Text(made.Source));
        }
        finally
        {
            gstep_explanation_free(&made);
        }
    }
}
