/** Typed memory: a distinct C type for host and for device arrays of each element type, so that the compiler catches
 * the usual mix-ups. It needs C23 with gcc or clang.
 *
 *     GSTEP_SCOPED(host_f32) x = {};
 *     GSTEP_SCOPED(device_f32) on_gpu = {};
 *     gstep_new(&x, device, 1000);         // Pinned for that device; null gives ordinary memory.
 *     gstep_new(&on_gpu, device, 1000);
 *     x.at[0] = 1;                         // A device array has no `at`.
 *     gstep_copy(on_gpu, x);               // The direction follows from the types. Lengths are checked.
 *     gstep_iterate(op, on_gpu.array, 10, nullptr);
 *
 * The element types are b8 (bool), u8, i32, u32, i64, f32 and f64.
 */
#ifndef GRIDSTEP_TYPED_H
#define GRIDSTEP_TYPED_H

#include "gridstep.h"

#define GSTEP_TYPED_(name, element, TYPE)                                                                              \
    typedef struct {                                                                                                   \
        element *at;                                                                                                   \
        size_t count;                                                                                                  \
        void *owned;                                                                                                   \
    } gstep_host_##name;                                                                                               \
    typedef struct {                                                                                                   \
        gstep_array *array;                                                                                            \
        size_t count;                                                                                                  \
    } gstep_device_##name;                                                                                             \
    static inline gstep_host_##name gstep_view_##name##_(element *at, size_t count) {                                  \
        return (gstep_host_##name){at, count, nullptr};                                                                \
    }                                                                                                                  \
    static inline gstep_status gstep_new_host_##name##_(gstep_host_##name *out, gstep_device *device, size_t count) {  \
        void *memory;                                                                                                  \
        size_t bytes = count <= SIZE_MAX / sizeof(element) ? count * sizeof(element) : SIZE_MAX;                       \
        gstep_status status = gstep_host_allocate(device, bytes, &memory);                                             \
        *out = (gstep_host_##name){memory, status ? 0 : count, memory};                                                \
        return status;                                                                                                 \
    }                                                                                                                  \
    static inline gstep_status gstep_new_device_##name##_(gstep_device_##name *out, gstep_device *device,              \
                                                          size_t count) {                                              \
        gstep_status status = gstep_array_create(device, &(gstep_layout){TYPE, 1, {(int64_t)count}}, &out->array);     \
        out->count = status ? 0 : count;                                                                               \
        return status;                                                                                                 \
    }                                                                                                                  \
    static inline void gstep_free_host_##name##_(gstep_host_##name *array) {                                           \
        gstep_host_free(array->owned);                                                                                 \
        *array = (gstep_host_##name){nullptr, 0, nullptr};                                                             \
    }                                                                                                                  \
    static inline void gstep_free_device_##name##_(gstep_device_##name *array) {                                       \
        gstep_array_release(array->array);                                                                             \
        *array = (gstep_device_##name){nullptr, 0};                                                                    \
    }                                                                                                                  \
    static inline gstep_side_ gstep_side_host_##name##_(gstep_host_##name array) {                                     \
        return (gstep_side_){array.at, nullptr, array.count, TYPE};                                                    \
    }                                                                                                                  \
    static inline gstep_side_ gstep_side_device_##name##_(gstep_device_##name array) {                                 \
        return (gstep_side_){nullptr, array.array, array.count, TYPE};                                                 \
    }

// clang-format off
GSTEP_TYPED_(b8, bool, GSTEP_BOOL)
GSTEP_TYPED_(u8, uint8_t, GSTEP_U8)
GSTEP_TYPED_(i32, int32_t, GSTEP_I32)
GSTEP_TYPED_(u32, uint32_t, GSTEP_U32)
GSTEP_TYPED_(i64, int64_t, GSTEP_I64)
GSTEP_TYPED_(f32, float, GSTEP_F32)
GSTEP_TYPED_(f64, double, GSTEP_F64)

#define GSTEP_EACH_(F, x) F(b8, x), F(u8, x), F(i32, x), F(u32, x), F(i64, x), F(f32, x), F(f64, x)
#define GSTEP_FUNCTION_(name, verb) gstep_host_##name: gstep_##verb##_host_##name##_, gstep_device_##name: gstep_##verb##_device_##name##_
#define GSTEP_ELEMENT_(name, unused) gstep_host_##name: gstep_view_##name##_, gstep_device_##name: gstep_view_##name##_
#define GSTEP_PICK_(array, verb) _Generic(array, GSTEP_EACH_(GSTEP_FUNCTION_, verb))
#define GSTEP_KIND_(array) typeof(_Generic(array, GSTEP_EACH_(GSTEP_ELEMENT_, 0)))

/** Allocates `count` zeros. */
#define gstep_new(pointer, device, count) GSTEP_PICK_(*(pointer), new)(pointer, device, count)
/** Frees the array and leaves it empty, so that freeing it again does nothing. */
#define gstep_free(pointer) GSTEP_PICK_(*(pointer), free)(pointer)
/** The type of a variable that is freed at the end of its scope. Give it the first value {}. */
#define GSTEP_SCOPED(kind) __attribute__((cleanup(gstep_free_##kind##_))) gstep_##kind

/** The caller's own memory as a host array. Freeing that does nothing. */
#define gstep_view(pointer, count)                                                                                     \
    _Generic(*(pointer), bool: gstep_view_b8_, uint8_t: gstep_view_u8_, int32_t: gstep_view_i32_,                      \
             uint32_t: gstep_view_u32_, int64_t: gstep_view_i64_, float: gstep_view_f32_,                              \
             double: gstep_view_f64_)(pointer, count)

/** Copies on a queue; see gstep_queue_write(). */
#define gstep_copy_async(queue, to, from)                                                                              \
    ((void)sizeof(struct {                                                                                             \
         static_assert(__builtin_types_compatible_p(GSTEP_KIND_(to), GSTEP_KIND_(from)),                              \
                        "gstep_copy needs arrays of one element type");                                                \
         char unused;                                                                                                  \
     }),                                                                                                               \
     gstep_copy_sides_(queue, GSTEP_PICK_(to, side)(to), GSTEP_PICK_(from, side)(from)))
// clang-format on

/** Copies between any two arrays of one element type and length, on the host or on any device. */
#define gstep_copy(to, from) gstep_copy_async(nullptr, to, from)

#endif
