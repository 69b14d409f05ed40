#pragma once

#include <cstddef>
#include <memory>

namespace reconcl::detail {

struct FreePages {
    std::size_t alignment = 0;
    void operator()(void* address) const;
};

using HostPages = std::unique_ptr<void, FreePages>;

/// Page-aligned host memory, in huge pages where the system offers them. On a CPU device the
/// first touch of small pages costs more than most kernels that write them.
[[nodiscard]] HostPages allocate_pages(std::size_t bytes);

} // namespace reconcl::detail
