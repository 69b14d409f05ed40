// A stand-in for NVIDIA's driver with two devices, whose memory is the host's. It runs no device
// code. It notes every breach of the driver's rules, and queues work until a stream is awaited, so
// that a missing wait shows as wrong data.
#pragma once

#include <cuda.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace reconcl::mock {

struct Launch {
    std::string kernel;
    std::array<unsigned, 3> groups;
    std::array<unsigned, 3> group;
    void** arguments;
};

struct Controls {
    CUresult init_result = CUDA_SUCCESS;
    int version = CUDA_VERSION;
    int architecture = 90;
    bool pools = false; ///< Whether memory belongs to its device, and not to a context.
    std::function<void(const Launch&)> on_launch;

    std::vector<std::string> faults;
    std::vector<std::string> loaded; ///< "cubin" or "ptx" for each module.
    int default_stream_calls = 0;
};

[[nodiscard]] Controls& controls();

/// Contexts, streams, modules and allocations that were not given back, and contexts left current.
[[nodiscard]] std::size_t open_resources();

/// Queues work that uses memory, both of which must belong to the current context.
CUresult enqueue(CUstream stream, const std::vector<const void*>& memory,
                 std::function<void()> work);

} // namespace reconcl::mock
