// Turns statuses into exceptions, and handles into owners.
#pragma once
#include <gridstep.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace gridstep {

/** what() has the cause and the remedy. */
class error : public std::runtime_error {
  public:
    error(gstep_status status, const std::string &message, const gstep_position &position = {})
        : std::runtime_error(message), status_(status), position_(position) {}

    gstep_status status() const noexcept { return status_; }
    /** Where in a program, an operator or a kernel; its line is 0 if there is no such place. */
    const gstep_position &position() const noexcept { return position_; }

  private:
    gstep_status status_;
    gstep_position position_;
};

namespace detail {

inline void check(gstep_status status) {
    if (status != GSTEP_OK) throw error(status, gstep_last_error(), gstep_last_error_position());
}

template <auto release> struct releaser {
    template <class T> void operator()(T *handle) const noexcept { release(handle); }
};
template <class T, auto release> using owner = std::unique_ptr<T, releaser<release>>;

// Calls a function whose last parameter receives a handle.
template <class T, auto release, class Function, class... Arguments>
owner<T, release> make(Function function, Arguments... arguments) {
    T *handle = nullptr;
    check(function(arguments..., &handle));
    return owner<T, release>(handle);
}

inline const char *text_or_null(const std::string &text) { return text.empty() ? nullptr : text.c_str(); }

} // namespace detail
} // namespace gridstep
