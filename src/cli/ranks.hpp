// One command in several processes, as mpirun starts them.
#pragma once

#include "cli/command.hpp"

#include <reconcl/error.hpp>
#include <reconcl/workers.hpp>

#include <memory>

namespace reconcl::cli {

/// The ranks that have one output. Every wait throws once a rank has failed or was interrupted.
class Ranks : public Team {
public:
    /// Of all ranks on this host, whatever their output: how many there are, and which this is.
    [[nodiscard]] virtual std::size_t on_host() const = 0;
    [[nodiscard]] virtual std::size_t place_on_host() const = 0;

    /// Throws if another rank has failed.
    virtual void check() = 0;

    /// Ends this rank's part. The leader's outcome goes to all, who throw it if it is a failure.
    virtual void end(const std::optional<Error>& failure) = 0;
};

/// Starts MPI. It exists if RECONCL_WITH_MPI is defined, and gives nothing if MPI sees one process.
[[nodiscard]] std::unique_ptr<Ranks> join_ranks(const std::string& output);

/// Calls `work`, with null unless a launcher started several ranks. They then end alike, and only
/// the leader of an output says why.
void run_on_ranks(const Arguments& arguments, const std::function<void(Ranks*)>& work);

} // namespace reconcl::cli
