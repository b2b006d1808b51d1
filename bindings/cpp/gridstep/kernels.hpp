// The caller's own device code.
#pragma once
#include "arrays.hpp"

#include <array>

namespace gridstep {

/** See gstep_grid: such as {{blocks}, {threads}}. */
using grid = gstep_grid;

/** The value for an OpenCL `__local` pointer. */
struct local {
    std::size_t bytes;
};

/** See gstep_source. */
struct kernel_options {
    gstep_language language = GSTEP_PORTABLE;
    std::vector<std::string> compiler_options{};
    std::string file_name{};
    int first_line = 1, threads = 0;
    bool debug = false;
};

/** Compiled for one device. Its values are device arrays, numbers, `local`, and plain structs. Copies are cheap. */
class kernel {
  public:
    kernel(const device &on, const std::string &code, const std::string &name, const kernel_options &chosen = {}) {
        std::vector<const char *> flags;
        flags.reserve(chosen.compiler_options.size());
        for (const std::string &flag : chosen.compiler_options) flags.push_back(flag.c_str());
        gstep_source source{.code = code.c_str(),
                            .name = name.c_str(),
                            .language = chosen.language,
                            .size = code.size(),
                            .file_name = detail::text_or_null(chosen.file_name),
                            .first_line = chosen.first_line,
                            .options = flags.data(),
                            .option_count = static_cast<int>(flags.size()),
                            .threads = chosen.threads,
                            .debug = chosen.debug};
        handle_ = detail::make<gstep_kernel, gstep_kernel_release>(gstep_kernel_create, on.get(), &source);
    }

    /** Runs a portable kernel. `work` is the length of its longest grid_for. */
    template <class... Values> void run(std::int64_t work, Values &&...values) const {
        detail::check(gstep_kernel_run(get(), work, pack(values...).data(), sizeof...(values), nullptr));
    }
    template <class... Values> void run(queue &on, std::int64_t work, Values &&...values) const {
        detail::check(gstep_kernel_run(get(), work, pack(values...).data(), sizeof...(values), on.get()));
    }
    /** Launches a kernel in any other language. */
    template <class... Values> void launch(const grid &sizes, Values &&...values) const {
        detail::check(gstep_kernel_launch(get(), &sizes, pack(values...).data(), sizeof...(values), nullptr));
    }
    template <class... Values> void launch(queue &on, const grid &sizes, Values &&...values) const {
        detail::check(gstep_kernel_launch(get(), &sizes, pack(values...).data(), sizeof...(values), on.get()));
    }
    /** The most blocks of a cooperative launch with the grid's threads and shared memory. */
    std::int64_t resident_blocks(const grid &sizes) const {
        std::int64_t blocks = 0;
        detail::check(gstep_kernel_resident_blocks(get(), &sizes, &blocks));
        return blocks;
    }

    /** Null past the last. */
    const gstep_parameter *parameter(int index) const { return gstep_kernel_parameter(get(), index); }
    gstep_kernel *get() const noexcept { return handle_.get(); }

  private:
    template <class... Values> std::array<gstep_value, sizeof...(Values)> pack(Values &...values) const {
        [[maybe_unused]] int index = 0;
        return {value_at(index++, values)...};
    }

    template <class Value> gstep_value value_at([[maybe_unused]] int index, Value &value) const {
        using plain = std::remove_cv_t<Value>;
        if constexpr (detail::is_device_array<plain>) {
            const gstep_parameter *declared = std::is_const_v<Value> ? parameter(index) : nullptr;
            if (declared && declared->kind == GSTEP_KIND_ARRAY && !declared->is_const)
                throw error(GSTEP_ERROR_ARGUMENT, "the kernel may write to parameter " + std::to_string(index + 1) +
                                                      ", but the array is const; make the parameter const too");
            return gstep_array_value(value.get());
        } else if constexpr (std::is_integral_v<plain> || std::is_enum_v<plain>) {
            return gstep_integer_value(static_cast<std::int64_t>(value));
        } else if constexpr (std::is_floating_point_v<plain>) {
            return gstep_real_value(static_cast<double>(value));
        } else if constexpr (std::is_same_v<plain, local>) {
            return gstep_local_value(value.bytes);
        } else {
            static_assert(std::is_class_v<plain> && std::is_trivially_copyable_v<plain>,
                          "a kernel takes device arrays, numbers and plain structs; copy host data to a device_array");
            return gstep_bytes_value(&value, sizeof value);
        }
    }

    std::shared_ptr<gstep_kernel> handle_;
};

} // namespace gridstep
