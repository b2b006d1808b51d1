// Follows CUDA C++, and has the compiler describe the kernel's parameters. The linker name of
// gridstep_signature<gridstep_codes> spells out a code for each: see user_layout.inc.
template <class gridstep_T, bool = __is_enum(gridstep_T)> struct gridstep_class {
    static const unsigned gridstep_is = GRID_OTHER;
};
template <class gridstep_T> struct gridstep_class<gridstep_T, true> : gridstep_class<__underlying_type(gridstep_T)> {};
#define GRID_CLASS(type, which) \
    template <> struct gridstep_class<type> { static const unsigned gridstep_is = which; };
#define GRID_INTEGERS(type) GRID_CLASS(signed type, GRID_SIGNED) GRID_CLASS(unsigned type, GRID_UNSIGNED)
GRID_INTEGERS(char) GRID_INTEGERS(short) GRID_INTEGERS(int) GRID_INTEGERS(long) GRID_INTEGERS(long long)
GRID_CLASS(char, GRID_SIGNED) GRID_CLASS(bool, GRID_BOOLEAN)
GRID_CLASS(float, GRID_FLOATING) GRID_CLASS(double, GRID_FLOATING)

// What a pointer leads to may have no size, so only numbers are measured.
template <class gridstep_T, unsigned gridstep_which = gridstep_class<gridstep_T>::gridstep_is> struct gridstep_element {
    static const unsigned gridstep_is = sizeof(gridstep_T) * GRID_CODE_BYTES + gridstep_which;
};
template <class gridstep_T> struct gridstep_element<gridstep_T, GRID_OTHER> {
    static const unsigned gridstep_is = GRID_OTHER;
};

template <class gridstep_T> struct gridstep_code {
    static const unsigned gridstep_is = sizeof(gridstep_T) * GRID_CODE_BYTES + gridstep_class<gridstep_T>::gridstep_is;
};
#define GRID_POINTER_TO(qualifiers, flags)                                                           \
    template <class gridstep_T> struct gridstep_code<qualifiers gridstep_T *> {                      \
        static const unsigned gridstep_is = gridstep_element<gridstep_T>::gridstep_is + (flags);     \
    };
GRID_POINTER_TO(, GRID_POINTER) GRID_POINTER_TO(const, GRID_POINTER + GRID_CONST)
GRID_POINTER_TO(volatile, GRID_POINTER) GRID_POINTER_TO(const volatile, GRID_POINTER + GRID_CONST)
template <class gridstep_T> struct gridstep_code<gridstep_T *__restrict__> : gridstep_code<gridstep_T *> {};

template <unsigned...> struct gridstep_list {};
template <class... gridstep_T>
__device__ gridstep_list<gridstep_code<gridstep_T>::gridstep_is...> gridstep_describe(void (*)(gridstep_T...));
template <class> __global__ void gridstep_signature() {}
