// Operators: immutable functions of arrays, composed at run time and run as one kernel.
#pragma once
#include "options.hpp"

namespace gridstep {

/** A name in an operator's text, with a number or an array. It refers to both, so it lasts for one call. */
struct argument : gstep_argument {
    template <class Number>
        requires std::is_arithmetic_v<Number>
    argument(const char *label, Number value)
        : gstep_argument(std::is_integral_v<Number> ? gstep_integer_argument(label, static_cast<std::int64_t>(value))
                                                    : gstep_real_argument(label, static_cast<double>(value))) {}
    template <class T>
    argument(const char *label, const device_array<T> &value)
        : gstep_argument(gstep_array_argument(label, value.get())) {}
    /** When an operator is made, this says only that the name is not its input. */
    explicit argument(const char *label) : gstep_argument(gstep_array_argument(label, nullptr)) {}
};

using arguments = std::vector<argument>;

/** Copies are cheap, and share the compiled kernels. */
class op {
  public:
    /** A short form, such as "(x + a)**2", with its defaults and a boundary rule such as "periodic". */
    explicit op(const std::string &text, const arguments &defaults = {}, const std::string &boundary = "")
        : op(make(gstep_operator_parse, text.c_str(), detail::text_or_null(boundary), defaults.data(),
                  count(defaults))) {}

    static op offset(double amount) { return make(gstep_operator_offset, amount); }
    static op power(int exponent) { return make(gstep_operator_power, exponent); }

    /** second(this(x)). */
    op then(const op &second) const { return with_my_options(make(gstep_operator_compose, get(), second.get())); }
    friend op operator+(const op &a, const op &b) {
        return a.with_my_options(make(gstep_operator_add, a.get(), b.get()));
    }
    friend op operator*(const op &a, const op &b) {
        return a.with_my_options(make(gstep_operator_multiply, a.get(), b.get()));
    }
    friend op operator*(double factor, const op &a) {
        return a.with_my_options(make(gstep_operator_scale, a.get(), factor));
    }
    friend op operator*(const op &a, double factor) { return factor * a; }
    friend op operator-(const op &a) { return a.then(op("-x")); }
    friend op operator-(const op &a, const op &b) { return a + -b; }

    /** The same operator, run with these options. A combination has those of its first part. */
    op with(const options &chosen) const {
        op made = *this;
        made.options_ = std::make_shared<options>(chosen);
        return made;
    }

    /** Sets `output` to op(input), converting as an assignment does. It may be the input or any argument. */
    template <class In, class Out>
    void apply(const device_array<In> &input, device_array<Out> &output, const arguments &given = {}) const {
        detail::check(gstep_apply(get(), input.get(), output.get(), call(*this, given).get()));
    }
    template <class In, class Out>
    void apply(queue &on, const device_array<In> &input, device_array<Out> &output, const arguments &given = {}) const {
        detail::check(gstep_apply(get(), input.get(), output.get(), call(*this, given, on.get()).get()));
    }
    /** A new array. It throws unless the result has the type Out, which by default is the input's. */
    template <class Out = void, class In>
    auto apply_new(const device_array<In> &input, const arguments &given = {}) const {
        gstep_array *made = nullptr;
        detail::check(gstep_apply_new(get(), input.get(), call(*this, given).get(), &made));
        return device_array<std::conditional_t<std::is_void_v<Out>, In, Out>>(made);
    }
    /** Applies it in place `steps` times, blocked in time. */
    template <class T>
    report iterate(device_array<T> &array, std::int64_t steps, const arguments &given = {},
                   const progress &callback = {}) const {
        report done{};
        call use(*this, given, nullptr, &done);
        detail::watcher::during(callback, [&] { return gstep_iterate(get(), array.get(), steps, use.get()); });
        return done;
    }
    /** For an operator that ends in a number, such as "sum(x*y)". Number is double or std::int64_t. */
    template <class Number = double, class T>
    Number reduce(const device_array<T> &input, const arguments &given = {}) const {
        Number result{};
        if constexpr (std::is_integral_v<Number>)
            detail::check(gstep_reduce_integer(get(), input.get(), call(*this, given).get(), &result));
        else
            detail::check(gstep_reduce(get(), input.get(), call(*this, given).get(), &result));
        return result;
    }

    gstep_operator *get() const noexcept { return handle_.get(); }

  private:
    static_assert(sizeof(argument) == sizeof(gstep_argument), "the C API reads a list of arguments as its own");

    class call {
      public:
        call(const op &used, const arguments &given, gstep_queue *on = nullptr, report *done = nullptr)
            : options_(detail::to_c(used.options_ ? *used.options_ : defaults(), done != nullptr)),
              call_{given.data(), count(given), on, nullptr, done} {}
        const gstep_call *get() { return call_.options = &options_, &call_; }

      private:
        static const options &defaults() {
            static const options none;
            return none;
        }
        gstep_options options_;
        gstep_call call_;
    };

    explicit op(std::shared_ptr<gstep_operator> handle) : handle_(std::move(handle)) {}
    template <class... Arguments> static op make(Arguments... given) {
        return op(detail::make<gstep_operator, gstep_operator_release>(given...));
    }
    static int count(const arguments &given) { return static_cast<int>(given.size()); }
    op with_my_options(op made) const { return made.options_ = options_, made; }

    std::shared_ptr<gstep_operator> handle_;
    std::shared_ptr<const options> options_;
};

/** Each in turn, from left to right, as one kernel. */
template <class... Rest> op compose(op first, const Rest &...rest) {
    ((first = first.then(rest)), ...);
    return first;
}

} // namespace gridstep
