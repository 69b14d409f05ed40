// Proves, measures and tunes the library's kernels on a device. docs/devices.md describes it.
#pragma once

#include <reconcl/context.hpp>
#include <reconcl/export.hpp>
#include <reconcl/progress.hpp>

#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace reconcl::diagnostics {

/// The kernel families, such as "fft".
[[nodiscard]] RECONCL_API std::vector<std::string> family_names();

struct Options {
    std::vector<std::string> families; ///< Empty for all.
    Progress progress;
};

/// One job with a known answer.
struct Result {
    std::string family;
    std::string name;
    std::string failure; ///< The message, if the job could not run.
    double error = std::numeric_limits<double>::quiet_NaN(); ///< Relative, in the 2-norm.
    double tolerance = 0;
    double setup_seconds = 0; ///< Making the data, planning, compiling and the first run.
    double seconds = 0;       ///< The median of one run, with data on the device. Not from check.
    double memory_bytes = 0;  ///< What the plan and its data hold on the device.
    double units = 0;         ///< The work of one run,
    std::string unit;         ///< such as "voxel updates".
    double bytes = 0;         ///< The least that one run must read and write.
    double flops = 0;

    [[nodiscard]] bool passed() const { return failure.empty() && error <= tolerance; }
};

/// Runs small jobs that reach every kernel. A job that fails does not stop the others.
[[nodiscard]] RECONCL_API std::vector<Result> check(const Context& context,
                                                    const Options& options = {});

/// The speed of one device.
struct RECONCL_API Benchmark {
    std::string device;
    std::string backend;
    std::string platform;
    std::string driver;
    std::string profile;
    std::string release; ///< Of the library.
    std::string date;    ///< UTC, as 2027-01-31.
    double peak_bytes_per_second = 0;
    double peak_flops_per_second = 0;
    std::vector<Result> results;

    /// The fractions of the measured peaks that a job reaches, or zero if it did not pass.
    [[nodiscard]] double bandwidth_share(const Result& result) const;
    [[nodiscard]] double arithmetic_share(const Result& result) const;
};

/// Measures the device's bandwidth and arithmetic peak, then times and checks typical jobs, which
/// are larger on a GPU than on a CPU.
[[nodiscard]] RECONCL_API Benchmark bench(const Context& context, const Options& options = {});

[[nodiscard]] RECONCL_API std::string to_table(std::span<const Result> results);
[[nodiscard]] RECONCL_API std::string to_table(const Benchmark& benchmark);
[[nodiscard]] RECONCL_API std::string to_json(std::span<const Benchmark> benchmarks);
/// A page with charts that needs no other file, no script and no network.
[[nodiscard]] RECONCL_API std::string to_html(std::span<const Benchmark> benchmarks);
/// Reads a file that holds the text of to_json.
[[nodiscard]] RECONCL_API std::vector<Benchmark> read_benchmarks(const std::filesystem::path& file);

/// The search of one family.
struct Tuned {
    std::string family;
    Defines before;
    Defines after;
    double speedup = 1;     ///< From a timing made after the search; 1 if `before` was wrong.
    std::size_t tried = 0;  ///< Sets of values, `before` included.
    std::size_t wrong = 0;  ///< Of those, the ones that ran and gave a wrong answer.
    bool works = true;      ///< False if nothing that was tried gives the right answer.
    bool exhausted = false; ///< Whether the search ended before its time did.
};

/// Searches each family's tuning values for about `seconds` in all, and enters the fastest that
/// give right answers in the site's tuning file (see ContextOptions), family by family. Contexts
/// that are opened afterwards use them. A damaged or newer file is an error, and stays untouched.
RECONCL_API std::vector<Tuned> tune(const Device& device, double seconds,
                                    const Options& options = {},
                                    ContextOptions context_options = {});

[[nodiscard]] RECONCL_API std::string to_table(std::span<const Tuned> searches);

} // namespace reconcl::diagnostics
