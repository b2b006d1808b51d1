// Ports a hierarchy of virtual operators. A GPU cannot call the host's virtual functions, and the usual ways round that
// are a launch for each operator, or a copy of each object on the device. Here each object describes itself once, and
// the chain, chosen at run time, becomes one kernel.
//   operator_hierarchy [DEVICE]
#include <gridstep.hpp>

#include <iostream>
#include <numeric>

namespace gs = gridstep;

struct Operator {
    virtual ~Operator() = default;
    virtual double operator()(double x) const = 0; // As it was.
    virtual gs::op describe() const = 0;           // All that the port adds.
};

struct Offset : Operator {
    explicit Offset(double by) : amount(by) {}
    double operator()(double x) const override { return x + amount; }
    gs::op describe() const override { return gs::op("x + amount", {{"amount", amount}}); }
    double amount;
};

struct Square : Operator {
    double operator()(double x) const override { return x * x; }
    gs::op describe() const override { return gs::op("x*x"); }
};

struct Chain : Operator {
    double operator()(double x) const override {
        for (const auto &link : links) x = (*link)(x);
        return x;
    }
    gs::op describe() const override {
        gs::op whole("x");
        for (const auto &link : links) whole = gs::compose(whole, link->describe());
        return whole;
    }
    std::vector<std::unique_ptr<Operator>> links;
};

int main(int count, char **words) try {
    Chain chain;
    chain.links.push_back(std::make_unique<Offset>(3));
    chain.links.push_back(std::make_unique<Square>());

    std::vector<double> values(11), results(11);
    std::iota(values.begin(), values.end(), 0);
    gs::device_array<double> x(gs::device(count > 1 ? words[1] : "auto"), values.size());
    gs::copy(x, values);
    chain.describe().apply(x, x);
    gs::copy(results, x);

    for (std::size_t i = 0; i < values.size(); i++) std::cout << chain(values[i]) << ' ' << results[i] << '\n';
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
