// Typed memory on the host and on devices, and copies between them.
#pragma once
#include "devices.hpp"

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <mutex>
#include <optional>
#include <type_traits>

namespace gridstep {

template <class T> inline constexpr gstep_type type_of = GSTEP_REAL;
template <> inline constexpr gstep_type type_of<bool> = GSTEP_BOOL;
template <> inline constexpr gstep_type type_of<std::uint8_t> = GSTEP_U8;
template <> inline constexpr gstep_type type_of<std::int32_t> = GSTEP_I32;
template <> inline constexpr gstep_type type_of<std::uint32_t> = GSTEP_U32;
template <> inline constexpr gstep_type type_of<std::int64_t> = GSTEP_I64;
template <> inline constexpr gstep_type type_of<float> = GSTEP_F32;
template <> inline constexpr gstep_type type_of<double> = GSTEP_F64;

namespace detail {

template <class T> constexpr gstep_type element_type() {
    static_assert(type_of<T> != GSTEP_REAL, "elements are bool, uint8_t, int32_t, uint32_t, int64_t, float or double");
    return type_of<T>;
}

template <class T> void require_type(gstep_type held) {
    if (held != element_type<T>())
        throw error(GSTEP_ERROR_ARGUMENT, std::string("the elements are ") + gstep_type_name(held) + ", not " +
                                              gstep_type_name(type_of<T>) + "; ask for that type");
}

} // namespace detail

/** The sizes of an array's axes: a length, or such as {ny, nx}. */
struct shape : std::vector<std::int64_t> {
    shape() = default;
    shape(std::integral auto... sizes) : vector{static_cast<std::int64_t>(sizes)...} {}
    explicit shape(const gstep_layout &layout) : vector(layout.shape, layout.shape + layout.rank) {}
};

/** Dense, row-major elements on one device. They start as zeros. */
template <class T> class device_array {
    using handle = detail::owner<gstep_array, gstep_array_release>;

  public:
    using value_type = T;

    device_array(const device &on, const gridstep::shape &sizes) : handle_(make(sizes, gstep_array_create, on.get())) {}
    /** Takes over a handle of the C API. */
    explicit device_array(gstep_array *adopted) : handle_(adopted) { detail::require_type<T>(layout().type); }
    /** Shares memory that stays the caller's; see gstep_array_wrap(). For OpenCL it is a cl_mem. */
    template <class Memory> static device_array wrap(const device &on, Memory *memory, const gridstep::shape &sizes) {
        static_assert(std::is_same_v<Memory, T> || !std::is_arithmetic_v<Memory>,
                      "wrap needs memory of its element type");
        return device_array(make(sizes, gstep_array_wrap, on.get(), memory).release());
    }

    gridstep::shape shape() const { return gridstep::shape(layout()); }
    std::size_t size() const {
        gstep_layout sizes = layout();
        std::size_t count = handle_ ? 1 : 0;
        for (int axis = 0; axis < sizes.rank; axis++) count *= static_cast<std::size_t>(sizes.shape[axis]);
        return count;
    }

    /** The memory, for other libraries. gridstep's work on it has ended, or with a queue, comes first there. */
    T *native() { return native_on(nullptr); }
    T *native(queue &on) { return native_on(on.get()); }
    gstep_array *get() const noexcept { return handle_.get(); }

  private:
    template <class... Arguments> static handle make(const gridstep::shape &sizes, Arguments... arguments) {
        gstep_layout wanted{detail::element_type<T>(), static_cast<int>(sizes.size()), {}};
        std::copy_n(sizes.begin(), std::min<std::size_t>(sizes.size(), GSTEP_MAX_RANK), wanted.shape);
        return detail::make<gstep_array, gstep_array_release>(arguments..., &wanted);
    }
    gstep_layout layout() const { return gstep_array_layout(get()); }
    T *native_on(gstep_queue *on) {
        void *memory = nullptr;
        detail::check(gstep_array_native(get(), on, &memory));
        return static_cast<T *>(memory);
    }

    handle handle_;
};

/** Elements on the host, which start as zeros. The destructor waits for queued copies. */
template <class T> class host_array {
  public:
    using value_type = T;

    explicit host_array(std::size_t count) : host_array(nullptr, count) {}
    /** Pinned, so that queued copies overlap with the device's other work. */
    host_array(const device &pinned_for, std::size_t count) : host_array(pinned_for.get(), count) {}

    std::size_t size() const noexcept { return state_ ? state_->count : 0; }
    T *data() noexcept { return state_ ? static_cast<T *>(state_->memory.get()) : nullptr; }
    const T *data() const noexcept { return const_cast<host_array *>(this)->data(); }
    T &operator[](std::size_t index) noexcept { return data()[index]; }
    const T &operator[](std::size_t index) const noexcept { return data()[index]; }
    T *begin() noexcept { return data(); }
    T *end() noexcept { return data() + size(); }
    const T *begin() const noexcept { return data(); }
    const T *end() const noexcept { return data() + size(); }

    /** Calls `work`, which queues a use of the memory, in order with the earlier ones. */
    template <class Work> void use_on(queue &on, Work work) const {
        if (!state_) return work();
        std::scoped_lock lock(state_->mutex);
        if (state_->last_use) state_->last_use->hold(on);
        work();
        state_->last_use = event(on);
    }

  private:
    struct state {
        detail::owner<void, gstep_host_free> memory;
        std::size_t count = 0;
        std::mutex mutex;
        std::optional<event> last_use;
        ~state() {
            if (last_use) gstep_event_wait(last_use->get(), nullptr);
        }
    };

    host_array(gstep_device *pinner, std::size_t count) : state_(std::make_unique<state>()) {
        std::size_t size = gstep_type_size(detail::element_type<T>());
        state_->memory = detail::make<void, gstep_host_free>(gstep_host_allocate, pinner,
                                                             count <= SIZE_MAX / size ? count * size : SIZE_MAX);
        state_->count = count;
    }

    std::unique_ptr<state> state_;
};

namespace detail {

template <class> inline constexpr bool is_device_array = false;
template <class T> inline constexpr bool is_device_array<device_array<T>> = true;
template <class> inline constexpr bool is_host_array = false;
template <class T> inline constexpr bool is_host_array<host_array<T>> = true;

// A pointer to an element, for its type alone.
template <class Array> auto element_pointer(Array &array) {
    if constexpr (is_device_array<std::remove_const_t<Array>>)
        return static_cast<
            std::conditional_t<std::is_const_v<Array>, const typename Array::value_type, typename Array::value_type> *>(
            nullptr);
    else
        return std::data(array);
}

template <class To, class From> void copy(To &to, const From &from, gstep_queue *on) {
    using target = std::remove_pointer_t<decltype(element_pointer(to))>;
    using source = std::remove_const_t<std::remove_pointer_t<decltype(element_pointer(from))>>;
    static_assert(!std::is_const_v<target>, "copy cannot write to a const array; the target comes first");
    static_assert(std::is_same_v<std::remove_const_t<target>, source>, "copy needs arrays of one element type");
    auto side = [](const auto &array) {
        gstep_side_ made{nullptr, nullptr, std::size(array), element_type<source>()};
        if constexpr (is_device_array<std::remove_cvref_t<decltype(array)>>)
            made.array = array.get();
        else
            made.host = const_cast<void *>(static_cast<const void *>(std::data(array)));
        return made;
    };
    check(gstep_copy_sides_(on, side(to), side(from)));
}

} // namespace detail

/** Copies between arrays of one element type and length: device arrays, host arrays, vectors, spans and their like. */
template <class To, class From> void copy(To &&to, const From &from) { detail::copy(to, from, nullptr); }

/** The same on a queue. Leave the host array's elements alone until the queue has done the copy. */
template <class To, class From> void copy(To &to, const From &from, queue &on) {
    auto work = [&] { detail::copy(to, from, on.get()); };
    if constexpr (detail::is_host_array<To> && detail::is_device_array<From>) {
        to.use_on(on, work);
    } else if constexpr (detail::is_device_array<To> && detail::is_host_array<From>) {
        from.use_on(on, work);
    } else {
        static_assert(detail::is_device_array<To> && detail::is_device_array<From>,
                      "a queued copy is between a device_array and a host_array, or two device_arrays");
        work();
    }
}

} // namespace gridstep
