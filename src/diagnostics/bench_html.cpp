#include "diagnostics/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace reconcl::diagnostics {
namespace {

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>ReconCL benchmark</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --faint: #8883; }
body { font: 15px/1.4 system-ui, sans-serif; max-width: 80em; margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 1.8em; } h3 { margin-bottom: .3em; } small { opacity: .75; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .25em 1em .25em 0; border-bottom: 1px solid var(--faint); }
.key { display: inline-block; width: 1.6em; margin-right: .5em; border-radius: 3px;
       text-align: center; font-size: 12px; font-weight: 600; color: white; }
.chart { display: grid; grid-template-columns: minmax(8em, 2.2fr) 2em 2fr 13em 1fr 7.5em;
         gap: 0 .6em; align-items: center; padding: .3em 0; border-bottom: 1px solid var(--faint); }
.bar { height: .9em; background: var(--faint); } .bar div { height: 100%; }
</style></head><body><h1>ReconCL benchmark</h1>
<p>Times are medians with the data on the device, and every result is checked against a known
answer. The long bars compare devices on one job. The short bars show how near a job comes to the
device's own measured bandwidth or arithmetic peak, whichever is nearer.</p>
)";

/// Device names and merged files come from outside.
std::string escaped(std::string_view text) {
    std::string safe;
    for (const char letter : text) {
        if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
            safe += letter;
        } else {
            safe += fmt::format("&#{};", static_cast<int>(letter));
        }
    }
    return safe;
}

std::string_view colour_of(std::size_t device) {
    constexpr std::array colours{"#0072b2", "#d55e00", "#00875f", "#a8508a", "#8a6d00", "#5f6b7a"};
    return colours[device % colours.size()];
}

std::string key_of(std::size_t device) {
    return fmt::format(R"(<span class="key" style="background:{}">{}</span>)", colour_of(device),
                       device + 1);
}

std::string bar(std::size_t device, double fraction) {
    return fmt::format(R"(<div class="bar"><div style="width:{:.1f}%;background:{}"></div></div>)",
                       fraction > 0 ? 100 * std::min(fraction, 1.0) : 0, colour_of(device));
}

double rate_of(const Result& result) {
    return result.passed() && result.seconds > 0 ? result.units / result.seconds : 0;
}

struct Entry {
    std::size_t device;
    const Result* result;
};

/// The results of each job across the devices, with a family's jobs together.
std::vector<std::vector<Entry>> by_job(std::span<const Benchmark> benchmarks) {
    std::vector<std::vector<Entry>> jobs;
    for (std::size_t device = 0; device < benchmarks.size(); ++device) {
        for (const Result& result : benchmarks[device].results) {
            const auto in_family = [&](const auto& job) {
                return job.front().result->family == result.family;
            };
            auto job = std::ranges::find_if(jobs, in_family);
            while (job != jobs.end() && in_family(*job) &&
                   job->front().result->name != result.name) {
                ++job;
            }
            if (job == jobs.end() || !in_family(*job)) {
                job = jobs.emplace(job);
            }
            job->push_back({device, &result});
        }
    }
    return jobs;
}

std::string chart_of(std::span<const Entry> job, std::span<const Benchmark> benchmarks) {
    double fastest = 0;
    for (const Entry& entry : job) {
        fastest = std::max(fastest, rate_of(*entry.result));
    }
    std::string html = R"(<div class="chart">)";
    for (const auto& [device, result] : job) {
        const double bandwidth = benchmarks[device].bandwidth_share(*result);
        const double arithmetic = benchmarks[device].arithmetic_share(*result);
        const double share = std::max(bandwidth, arithmetic);
        html +=
            fmt::format("<span>{}</span>{}{}<span>{}</span>{}<small>{}</small>\n",
                        result == job.front().result ? escaped(result->name) : "", key_of(device),
                        bar(device, rate_of(*result) / fastest), escaped(throughput_of(*result)),
                        bar(device, share),
                        share > 0 ? fmt::format("{:.0f}% {}", 100 * share,
                                                bandwidth > arithmetic ? "bandwidth" : "arithmetic")
                                  : "");
    }
    return html + "</div>\n";
}

std::string html_of(const Table& table) {
    std::string html = "<table>";
    for (const auto& row : table) {
        html += "<tr>";
        for (const std::string& cell : row) {
            html +=
                fmt::format("<{0}>{1}</{0}>", &row == table.data() ? "th" : "td", escaped(cell));
        }
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

} // namespace

std::string to_html(std::span<const Benchmark> benchmarks) {
    std::string html(page_head);
    std::string details;
    for (std::size_t device = 0; device < benchmarks.size(); ++device) {
        const Benchmark& benchmark = benchmarks[device];
        const std::string title = key_of(device) + escaped(benchmark.device);
        html += fmt::format("<p><b>{}</b><br><small>{}; ReconCL {}, {}</small></p>\n", title,
                            escaped(summary_of(benchmark)), escaped(benchmark.release),
                            escaped(benchmark.date));
        details += fmt::format("<h3>{}</h3>\n{}", title, html_of(table_of(benchmark)));
    }
    html += "<h2>Throughput</h2>\n";
    std::string_view family;
    for (const auto& job : by_job(benchmarks)) {
        if (job.front().result->family != family) {
            family = job.front().result->family;
            html += fmt::format("<h3>{}</h3>\n", escaped(family));
        }
        html += chart_of(job, benchmarks);
    }
    return html + "<h2>All figures</h2>\n" + details + "</body></html>\n";
}

} // namespace reconcl::diagnostics
