// The workloads as one would write a cell's update by hand. AT(f, dz, dy, dx) reads field f, and OUT(f) is its new
// value. A grid of two axes has NY = 1, and one of one axis NZ = 1 too. Where `edge` is false, no border is near.
#define CELLS ((long)NZ * NY * NX)
#define HERE(f) AT(f, 0, 0, 0)
#define CROSS2(f) (AT(f, -1, 0, 0) + AT(f, 1, 0, 0) + AT(f, 0, 0, -1) + AT(f, 0, 0, 1))
#define CROSS3(f, d)                                                                                                   \
    (AT(f, -d, 0, 0) + AT(f, d, 0, 0) + AT(f, 0, -d, 0) + AT(f, 0, d, 0) + AT(f, 0, 0, -d) + AT(f, 0, 0, d))
#define WITHIN(i, size, d) (size == 1 || (i >= d && i < size - d))
#define INSIDE(d) (!edge || (WITHIN(z, NZ, d) && WITHIN(y, NY, d) && WITHIN(x, NX, d)))

#if defined upwind1d
enum { WRITTEN = 1, REACH = 1, PERIODIC = 0 };
#define UPDATE OUT(0) = !edge || x ? HERE(0) - (T)0.5 * (HERE(0) - AT(0, 0, 0, -1)) : HERE(0);

#elif defined heat2d
enum { WRITTEN = 1, REACH = 1, PERIODIC = 0 };
#define UPDATE                                                                                                         \
    T next = HERE(0) + (T)0.2 * (CROSS2(0) - 4 * HERE(0));                                                             \
    OUT(0) = INSIDE(1) ? next : HERE(0);

#elif defined heat3d
enum { WRITTEN = 1, REACH = 1, PERIODIC = 0 };
#define UPDATE                                                                                                         \
    T next = HERE(0) + (T)0.125 * (CROSS3(0, 1) - 6 * HERE(0));                                                        \
    OUT(0) = INSIDE(1) ? next : HERE(0);

#elif defined gray_scott
enum { WRITTEN = 2, REACH = 1, PERIODIC = 1 };
#define UPDATE                                                                                                         \
    T u = HERE(0), v = HERE(1), uvv = u * v * v;                                                                       \
    T next_u = u + ((T)0.16 * (CROSS2(0) - 4 * u) - uvv + (T)0.06 * (1 - u));                                          \
    T next_v = v + ((T)0.08 * (CROSS2(1) - 4 * v) + uvv - (T)0.122 * v);                                               \
    OUT(0) = next_u, OUT(1) = next_v;

#elif defined fdtd2d // All three updates in one pass.
enum { WRITTEN = 3, REACH = 1, PERIODIC = 0 };
#define UPDATE                                                                                                         \
    T hz = HERE(2), ex = HERE(0) - (T)0.5 * (hz - AT(2, 0, 0, -1)), ey = HERE(1) - (T)0.5 * (hz - AT(2, -1, 0, 0));    \
    T east = AT(0, 0, 0, 1) - (T)0.5 * (AT(2, 0, 0, 1) - hz), south = AT(1, 1, 0, 0) - (T)0.5 * (AT(2, 1, 0, 0) - hz); \
    ex = !edge || x ? ex : HERE(0), ey = !edge || z ? ey : HERE(1);                                                    \
    OUT(0) = ex, OUT(1) = ey;                                                                                          \
    OUT(2) = !edge || (x < NX - 1 && z < NZ - 1) ? hz - (T)0.7 * (east - ex + south - ey) : hz;

#elif defined life
enum { WRITTEN = 1, REACH = 1, PERIODIC = 1 };
#define UPDATE                                                                                                         \
    T count = CROSS2(0) + AT(0, -1, 0, -1) + AT(0, -1, 0, 1) + AT(0, 1, 0, -1) + AT(0, 1, 0, 1);                       \
    OUT(0) = (count == 3) | ((HERE(0) == 1) & (count == 2));

#elif defined wave3d // The new u takes the place of `before`, so only u is written.
enum { WRITTEN = 1, REACH = 4, PERIODIC = 0 };
#define UPDATE                                                                                                         \
    T lap = (T)(3 * -205. / 72) * HERE(0) + (T)(8. / 5) * CROSS3(0, 1) - (T)(1. / 5) * CROSS3(0, 2) +                  \
            (T)(8. / 315) * CROSS3(0, 3) - (T)(1. / 560) * CROSS3(0, 4);                                               \
    T next = 2 * HERE(0) - OLD_OUT(0) + (T)0.1 * HERE(2) * lap;                                                        \
    OUT(0) = INSIDE(4) ? next : HERE(0);

#elif defined lbm2d
enum { WRITTEN = 9, REACH = 1, PERIODIC = 1 };
#define RELAX(q, g, w, along)                                                                                          \
    {                                                                                                                  \
        T c = 3 * (along);                                                                                             \
        OUT(q) = g + (T)0.9 * ((T)(w) * rho * (base + c + (T)0.5 * c * c) - g);                                        \
    }
#define UPDATE                                                                                                         \
    T g0 = HERE(0), g1 = AT(1, 0, 0, -1), g2 = AT(2, -1, 0, 0), g3 = AT(3, 0, 0, 1), g4 = AT(4, 1, 0, 0);              \
    T g5 = AT(5, -1, 0, -1), g6 = AT(6, -1, 0, 1), g7 = AT(7, 1, 0, 1), g8 = AT(8, 1, 0, -1);                          \
    T rho = g0 + g1 + g2 + g3 + g4 + g5 + g6 + g7 + g8;                                                                \
    T ux = (g1 - g3 + g5 - g6 - g7 + g8) / rho, uy = (g2 - g4 + g5 + g6 - g7 - g8) / rho;                              \
    T base = 1 - (T)1.5 * (ux * ux + uy * uy);                                                                         \
    RELAX(0, g0, 4. / 9, 0)                                                                                            \
    RELAX(1, g1, 1. / 9, ux)                                                                                           \
    RELAX(2, g2, 1. / 9, uy)                                                                                           \
    RELAX(3, g3, 1. / 9, -ux)                                                                                          \
    RELAX(4, g4, 1. / 9, -uy)                                                                                          \
    RELAX(5, g5, 1. / 36, ux + uy)                                                                                     \
    RELAX(6, g6, 1. / 36, uy - ux) RELAX(7, g7, 1. / 36, -ux - uy) RELAX(8, g8, 1. / 36, ux - uy)
#endif

#define FOLD(i, size) ((i) < 0 ? PERIODIC ? (i) + size : 0 : (i) >= size ? PERIODIC ? (i) - size : size - 1 : (i))
#define ROW(f, dz, dy) (from + f * CELLS + ((long)FOLD(z + dz, NZ) * NY + FOLD(y + dy, NY)) * NX)
