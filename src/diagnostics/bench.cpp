#include "diagnostics/families.hpp"
#include "diagnostics/runner.hpp"

#include <reconcl/version.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

namespace reconcl::diagnostics {
namespace {

std::string today() {
    using namespace std::chrono;
    const year_month_day date(floor<days>(system_clock::now()));
    return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

double share(const Result& result, double amount, double peak) {
    return result.passed() && result.seconds > 0 && peak > 0 ? amount / result.seconds / peak : 0;
}

} // namespace

double Benchmark::bandwidth_share(const Result& result) const {
    return share(result, result.bytes, peak_bytes_per_second);
}

double Benchmark::arithmetic_share(const Result& result) const {
    return share(result, result.flops, peak_flops_per_second);
}

Benchmark bench(const Context& context, const Options& options) {
    const Family peak = peak_family();
    std::vector<Family> chosen = families_named(options.families);
    std::erase_if(chosen, [&](const Family& family) { return family.name == peak.name; });
    chosen.insert(chosen.begin(), peak);

    const Device& device = context.device();
    Benchmark benchmark{.device = device.name,
                        .backend = std::string(to_string(device.backend)),
                        .platform = device.platform,
                        .driver = device.driver,
                        .profile = std::string(to_string(context.profile())),
                        .release = std::string(version()),
                        .date = today(),
                        .results =
                            run_cases(context, chosen, full_scale(device), options.progress)};
    for (const Result& result : benchmark.results) {
        if (result.family == peak.name && result.passed()) {
            benchmark.peak_bytes_per_second =
                std::max(benchmark.peak_bytes_per_second, result.bytes / result.seconds);
            benchmark.peak_flops_per_second =
                std::max(benchmark.peak_flops_per_second, result.flops / result.seconds);
        }
    }
    return benchmark;
}

} // namespace reconcl::diagnostics
