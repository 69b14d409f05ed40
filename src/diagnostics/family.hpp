// A kernel family joins check, tune, bench and the GPU compiler checks by one entry in
// families.cpp, and keeps its tuning values and search space in tuning/NAME.json.
#pragma once

#include <reconcl/context.hpp>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace reconcl::diagnostics {

enum class Scale {
    tiny, ///< Odd sizes that reach every kernel and variant, and that a simulator runs in seconds.
    cpu,  ///< A typical job that two CPU cores run in about 0.1 s.
    gpu,  ///< A typical job that fills a large GPU and fits in 1 GB.
};

/// What one run does.
struct Cost {
    double units = 0;      ///< The family's own measure of work,
    std::string_view unit; ///< such as "voxel updates".
    double bytes = 0;      ///< The least that any method must read and write.
    double flops = 0;
};

/// One job with a known answer, planned and with its data on the device.
class Workload {
public:
    virtual ~Workload() = default;

    /// Queues the job. It can be repeated any number of times.
    virtual void run() = 0;
    /// Runs the job on fresh data, and gives its relative error against a closed form or a
    /// float64 sum at some of its points.
    [[nodiscard]] virtual double error() = 0;
    [[nodiscard]] virtual double tolerance() const = 0;
    [[nodiscard]] virtual Cost cost() const = 0;
};

struct Case {
    std::string name; ///< Such as "forward 2048 x 2048".
    std::function<std::unique_ptr<Workload>(const Context&)> plan;
};

struct Family {
    std::string_view name; ///< As for Context::tuning.
    std::vector<Case> (*cases)(Scale);
    /// The kernels in which a register spill on a GPU is a fault.
    std::vector<std::string_view> hot_kernels;
};

[[nodiscard]] std::span<const Family> families();

} // namespace reconcl::diagnostics
