#pragma once

#include "runtime/planning.hpp"

#include <reconcl/context.hpp>

namespace reconcl::ct {

/// The host side of cl/ct/rows.cl.
class RowSchedule {
public:
    RowSchedule(const Context& context, std::string_view file, Defines defines = {},
                std::string_view family = "ct_rows")
        : RowSchedule(context, file, std::move(defines), context.tuning(family)) {}

    [[nodiscard]] Kernel kernel(std::string_view name) const { return program_.kernel(name); }
    [[nodiscard]] Grid grid(std::size_t rows) const { return {{rows * group_}, {group_}}; }

private:
    RowSchedule(const Context& context, std::string_view file, Defines defines,
                const Defines& tuning)
        : group_(tuned_size(tuning, "GROUP")), program_([&] {
              defines.insert({{"LANES", tuning.at("LANES")}, {"GROUP", tuning.at("GROUP")}});
              return context.program(file, defines);
          }()) {}

    std::size_t group_;
    Program program_;
};

} // namespace reconcl::ct
