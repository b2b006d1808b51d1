// What a run is given, and what it tells.
#pragma once
#include "arrays.hpp"

#include <exception>
#include <functional>
#include <utility>

namespace gridstep {

using report = gstep_report;
/** Called on the running thread about every 50 ms, with the steps done. Returning false, or throwing, ends the run
 * after a whole step. It must not use the run's simulation or arrays. */
using progress = std::function<bool(std::int64_t)>;

/** See gstep_options. */
struct options {
    gridstep::shape shape;
    gstep_type real = GSTEP_REAL;
    std::string schedule;
    int threads = 0;
    std::uint64_t seed = 0;
    bool strict = false, flush = false, stop_at_nonfinite = false;
};

namespace detail {

// Carries a callback into one run on this thread, and its exception out, past the C frames in between.
class watcher {
  public:
    template <class Run> static void during(const progress &callback, Run run) {
        watcher self{callback};
        watcher *outer = std::exchange(current, &self);
        gstep_status status = run();
        current = outer;
        if (self.thrown_) std::rethrow_exception(self.thrown_);
        check(status);
    }

    static bool notify(void *, std::int64_t steps) noexcept {
        try {
            return !current || !current->callback_ || current->callback_(steps);
        } catch (...) {
            current->thrown_ = std::current_exception();
            return false;
        }
    }

  private:
    explicit watcher(const progress &callback) : callback_(callback) {}
    static inline thread_local watcher *current = nullptr;
    const progress &callback_;
    std::exception_ptr thrown_;
};

inline gstep_options to_c(const options &given, bool is_watched) {
    gstep_options made{.axes = static_cast<int>(given.shape.size()),
                       .shape = {},
                       .real = given.real,
                       .schedule = text_or_null(given.schedule),
                       .threads = given.threads,
                       .seed = given.seed,
                       .strict = given.strict,
                       .flush = given.flush,
                       .stop_at_nonfinite = given.stop_at_nonfinite,
                       .progress = is_watched ? watcher::notify : nullptr,
                       .progress_context = nullptr};
    std::copy_n(given.shape.begin(), std::min<std::size_t>(given.shape.size(), GSTEP_MAX_AXES), made.shape);
    return made;
}

} // namespace detail
} // namespace gridstep
