// Programs, and simulations of them.
#pragma once
#include "options.hpp"

namespace gridstep {

/** See gstep_explanation. */
struct explanation {
    std::string schedule;
    int depth;
    std::int64_t tiles;
    int spill_bytes;
    std::string plan, source;
};

/** Checked text that serves any device and size. Copies are cheap. */
class program {
  public:
    explicit program(const std::string &source, const std::string &file_name = "")
        : handle_(detail::make<gstep_program, gstep_program_release>(gstep_program_parse, source.c_str(),
                                                                     detail::text_or_null(file_name))) {}

    /** Their names live as long as the program. */
    std::vector<gstep_symbol> symbols() const {
        std::vector<gstep_symbol> all;
        while (const gstep_symbol *next = gstep_program_symbol(get(), static_cast<int>(all.size())))
            all.push_back(*next);
        return all;
    }

    /** Plans a run on a grid of `chosen.shape`, for a device's id or an architecture such as "sm_90". */
    explanation explain(const std::string &target, const options &chosen, std::int64_t steps) const {
        gstep_options settings = detail::to_c(chosen, false);
        gstep_explanation made{};
        detail::check(gstep_explain(get(), target.c_str(), &settings, steps, &made));
        detail::owner<gstep_explanation, gstep_explanation_free> cleanup(&made);
        return {made.schedule, made.depth, made.tiles, made.spill_bytes, made.plan, made.source};
    }

    gstep_program *get() const noexcept { return handle_.get(); }

  private:
    std::shared_ptr<gstep_program> handle_;
};

/** The array of a field or a table. */
struct binding : gstep_binding {
    template <class T> binding(const char *label, device_array<T> &value) : gstep_binding{label, value.get()} {}
};

/** The rows that a `record` has gathered. The first axis of `shape` counts them. */
template <class T> struct record {
    gridstep::shape shape;
    std::vector<T> values;
    std::vector<std::int64_t> steps;
};

/** Each run updates the bound arrays in place. It keeps them alive. */
class simulation {
  public:
    simulation(const program &source, const device &on, const std::vector<binding> &bindings,
               const options &chosen = {}) {
        std::vector<gstep_binding> list(bindings.begin(), bindings.end());
        gstep_options settings = detail::to_c(chosen, true);
        handle_ = detail::make<gstep_simulation, gstep_simulation_release>(
            gstep_simulation_create, source.get(), on.get(), list.data(), static_cast<int>(list.size()), &settings);
    }

    /** Runs `init:` if it is still due, then at most `steps` steps. */
    report run(std::int64_t steps, const progress &callback = {}) {
        report done{};
        detail::watcher::during(callback, [&] { return gstep_simulation_run(get(), steps, &done); });
        return done;
    }
    /** Ends the run in progress, or else the next one, after a whole step. It is safe in a signal handler. */
    void cancel() noexcept { gstep_simulation_cancel(get()); }
    /** Declares that the state was saved after `step` steps, so that `init:` does not run. */
    void resume(std::int64_t step) { detail::check(gstep_simulation_resume(get(), step)); }

    /** Sets a parameter or a scalar, with no recompilation. */
    template <class Number> void set(const std::string &name, Number value) {
        static_assert(std::is_arithmetic_v<Number>, "set takes a number; copy to array() to set a field");
        if constexpr (std::is_integral_v<Number>)
            detail::check(gstep_simulation_set_integer(get(), name.c_str(), static_cast<std::int64_t>(value)));
        else
            detail::check(gstep_simulation_set(get(), name.c_str(), static_cast<double>(value)));
    }
    /** Reads a parameter, a scalar or "step". Number is double or std::int64_t. */
    template <class Number = double> Number number(const std::string &name) const {
        Number value{};
        if constexpr (std::is_integral_v<Number>)
            detail::check(gstep_simulation_get_integer(get(), name.c_str(), &value));
        else
            detail::check(gstep_simulation_get(get(), name.c_str(), &value));
        return value;
    }

    /** The live array of a field or a table. */
    template <class T> device_array<T> array(const std::string &name) {
        gstep_array *found = nullptr;
        detail::check(gstep_simulation_array(get(), name.c_str(), &found));
        return device_array<T>(found);
    }

    template <class T> gridstep::record<T> record(const std::string &name) const {
        gstep_record rows{};
        detail::check(gstep_simulation_record(get(), name.c_str(), &rows));
        detail::owner<gstep_record, gstep_record_free> cleanup(&rows);
        detail::require_type<T>(rows.layout.type);
        shape sizes(rows.layout);
        std::int64_t count = 1;
        for (std::int64_t size : sizes) count *= size;
        const T *values = static_cast<const T *>(rows.values);
        return {sizes, std::vector<T>(values, values + count),
                std::vector<std::int64_t>(rows.steps, rows.steps + sizes[0])};
    }

    gstep_simulation *get() const noexcept { return handle_.get(); }

  private:
    detail::owner<gstep_simulation, gstep_simulation_release> handle_;
};

} // namespace gridstep
