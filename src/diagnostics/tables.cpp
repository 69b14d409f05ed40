#include "diagnostics/tables.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace reconcl::diagnostics {
namespace {

std::string aligned(const Table& table) {
    std::vector<std::size_t> widths(table.front().size());
    for (const auto& row : table) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], row[column].size());
        }
    }
    std::string text;
    for (const auto& row : table) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            text += fmt::format("{:<{}}  ", row[column], widths[column]);
        }
        text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
    }
    return text;
}

std::string scientific(const Result& result, double value) {
    return result.failure.empty() ? fmt::format("{:.1e}", value) : "-";
}

std::string percent(double share) { return share > 0 ? fmt::format("{:.1f}%", 100 * share) : "-"; }

std::string verdict_of(const Result& result) {
    if (!result.failure.empty()) {
        return "FAILED: " + result.failure;
    }
    return result.passed() ? "ok" : "WRONG";
}

std::string outcome_of(const Tuned& search) {
    if (search.tried == 0) {
        return "no time was left";
    }
    if (!search.works) {
        return "FAILED: no values give the right answer";
    }
    std::string changes;
    for (const auto& [name, value] : search.after) {
        if (value != search.before.at(name)) {
            changes += fmt::format("{}{} {} -> {}", changes.empty() ? "" : ", ", name,
                                   search.before.at(name), value);
        }
    }
    return changes.empty() ? "unchanged" : changes;
}

} // namespace

std::string with_prefix(double value) {
    constexpr std::string_view prefixes = "kMGTP";
    std::size_t thousands = 0;
    for (; value >= 999.5 && thousands < prefixes.size(); ++thousands) {
        value /= 1000;
    }
    return fmt::format("{:.3g} {}", value, thousands == 0 ? "" : prefixes.substr(thousands - 1, 1));
}

std::string throughput_of(const Result& result) {
    if (!result.passed() || result.seconds <= 0) {
        return "no result";
    }
    const std::string rate = with_prefix(result.units / result.seconds);
    return fmt::format("{}{}{}/s", rate, rate.ends_with(' ') ? "" : " ", result.unit);
}

std::string summary_of(const Benchmark& benchmark) {
    return fmt::format("{} on {} {}, {} profile; measured peaks {}B/s and {}FLOP/s",
                       benchmark.backend, benchmark.platform, benchmark.driver, benchmark.profile,
                       with_prefix(benchmark.peak_bytes_per_second),
                       with_prefix(benchmark.peak_flops_per_second));
}

Table table_of(const Benchmark& benchmark) {
    Table table{{"family", "job", "ms", "throughput", "bandwidth", "arithmetic", "error", ""}};
    for (const Result& result : benchmark.results) {
        table.push_back({result.family, result.name,
                         result.passed() ? fmt::format("{:.4g}", 1e3 * result.seconds) : "-",
                         throughput_of(result), percent(benchmark.bandwidth_share(result)),
                         percent(benchmark.arithmetic_share(result)),
                         scientific(result, result.error),
                         result.passed() ? "" : verdict_of(result)});
    }
    return table;
}

std::string to_table(const Benchmark& benchmark) {
    return fmt::format("{}\n{}\n{}", benchmark.device, summary_of(benchmark),
                       aligned(table_of(benchmark)));
}

std::string to_table(std::span<const Result> results) {
    Table table{{"family", "job", "error", "limit", ""}};
    for (const Result& result : results) {
        table.push_back({result.family, result.name, scientific(result, result.error),
                         scientific(result, result.tolerance), verdict_of(result)});
    }
    return aligned(table);
}

std::string to_table(std::span<const Tuned> searches) {
    Table table{{"family", "tried", "wrong", "search", "speed-up", "values"}};
    for (const Tuned& search : searches) {
        table.push_back({search.family, std::to_string(search.tried), std::to_string(search.wrong),
                         search.exhausted ? "complete" : "cut short",
                         fmt::format("{:.2f}", search.speedup), outcome_of(search)});
    }
    return aligned(table);
}

} // namespace reconcl::diagnostics
