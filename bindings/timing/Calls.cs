// For compare.py, which says what the arguments and the figures are.
using System.Diagnostics;
using Gridstep;

using var device = new Device(args[0]);
long side = long.Parse(args[2]), steps = long.Parse(args[3]);
TimeApply(11, 5000);
TimeApply(side * side, 4);
using var simulation = new Simulation(new StepProgram(args[1]), device, options: new() { Shape = [side, side] });
PrintBest(steps, () => simulation.Run(steps));
foreach (string jobSide in args[5..]) TimeJob(long.Parse(jobSide));

void TimeJob(long jobSide)
{
    float[] host = new float[jobSide * jobSide];
    PrintBest(1, () =>
    {
        using var program = new StepProgram(args[4]);
        using var u = new DeviceArray<float>(device, jobSide, jobSide);
        u.CopyFrom(host);
        using var job = new Simulation(program, device, [("u", u)]);
        job.Run(100);
        u.CopyTo(host);
        job.GetRecord<double>("total");
    });
}

void TimeApply(long count, int calls)
{
    using var op = new Operator("(x + 3)**2");
    using var queue = new DeviceQueue(device);
    using DeviceArray<double> x = new(device, count), y = new(device, count);
    PrintBest(calls, () =>
    {
        for (int i = 0; i < calls; i++) op.Apply(x, y, queue: queue);
        queue.Finish();
    });
}

static void PrintBest(long items, Action work)
{
    double best = double.PositiveInfinity;
    for (int round = 0; round < 15; round++)
    {
        long began = Stopwatch.GetTimestamp();
        work();
        best = Math.Min(best, Stopwatch.GetElapsedTime(began).TotalMicroseconds);
    }
    Console.WriteLine(best / items);
}
