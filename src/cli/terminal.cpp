#include "cli/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>

#include <unistd.h>

namespace reconcl::cli {
namespace {

std::atomic<bool> interrupted = false;

void note_interrupt(int signal) {
    interrupted = true;
    std::signal(signal, SIG_DFL);
}

/// Read before a driver can install a handler of its own.
const bool under_nohup = [] {
    struct sigaction action{};
    return sigaction(SIGHUP, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}();

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

constexpr std::string_view erase_line = "\r\033[K";

} // namespace

std::string with_flags(std::string_view message) {
    std::string text(message);
    for (const std::string_view option :
         {"angles", "angles_path", "center", "data_path", "flats", "key_path", "layout", "maps",
          "method", "size", "white"}) {
        const std::string quoted = fmt::format("`{}`", option);
        std::string flag = fmt::format("--{}", option);
        std::ranges::replace(flag, '_', '-');
        if (const std::size_t place = text.rfind(quoted); place != std::string::npos) {
            text.replace(place, quoted.size(), flag);
        }
    }
    return text;
}

void print_message(std::string_view message) {
    const std::string line =
        fmt::format("{}reconcl: {}\n", on_terminal() ? erase_line : "", with_flags(message));
    std::fputs(line.c_str(), stderr);
}

Error current_error() {
    constexpr ErrorCode any_other = ErrorCode::cancelled; // It has the same exit status.
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return {any_other, "the host is out of memory"};
    } catch (const std::exception& error) {
        return {any_other, error.what()};
    }
}

bool was_interrupted() { return interrupted; }

void catch_interrupts() {
    std::signal(SIGINT, note_interrupt);
    std::signal(SIGTERM, note_interrupt);
    // A terminal that closes may send several, and a second must not stop the cleaning up.
    std::signal(SIGHUP, under_nohup ? SIG_IGN : +[](int) { interrupted = true; });
    // A file-size limit then fails the write, as a full disk does.
    std::signal(SIGXFSZ, SIG_IGN);
}

Progress terminal_progress() {
    return [draws = on_terminal(), shown = std::string()](std::string_view stage,
                                                          double fraction) mutable {
        if (draws) {
            constexpr int width = 40;
            const int percent = std::clamp(static_cast<int>(100 * fraction), 0, 100);
            std::string bar(erase_line);
            if (percent < 100) {
                bar += fmt::format("{} [{:<{}}] {}%", stage,
                                   std::string(percent * width / 100, '#'), width, percent);
            }
            if (bar != shown) {
                std::fputs(bar.c_str(), stderr);
                shown = std::move(bar);
            }
        }
        return !interrupted;
    };
}

} // namespace reconcl::cli
