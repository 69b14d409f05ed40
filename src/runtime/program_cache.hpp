#pragma once

#include "runtime/disk_cache.hpp"
#include "runtime/queue.hpp"

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace reconcl::detail {

struct CompiledProgram {
    std::shared_ptr<Queue> queue;
    std::string name;
    std::unique_ptr<Module> module;
    std::vector<KernelSignature> signatures;
};

/// Compiles each source once: per context in memory, and per device and driver on disk.
class ProgramCache {
public:
    ProgramCache(std::shared_ptr<Queue> queue, std::filesystem::path folder)
        : queue_(std::move(queue)), disk_(std::move(folder)) {}

    /// `source` comes from assemble_source.
    [[nodiscard]] std::shared_ptr<CompiledProgram> get(std::string_view name,
                                                       const std::string& source);

private:
    [[nodiscard]] std::unique_ptr<Module> load_or_compile(std::string_view name,
                                                          const std::string& source);

    std::shared_ptr<Queue> queue_;
    DiskCache disk_;
    std::map<std::string, std::shared_ptr<CompiledProgram>> programs_;
};

} // namespace reconcl::detail
