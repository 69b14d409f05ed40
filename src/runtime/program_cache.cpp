#include "runtime/program_cache.hpp"

#include "runtime/fail.hpp"

namespace reconcl::detail {

std::shared_ptr<CompiledProgram> ProgramCache::get(std::string_view name,
                                                   const std::string& source) {
    if (const auto known = programs_.find(source); known != programs_.end()) {
        return known->second;
    }
    auto program = std::make_shared<CompiledProgram>(CompiledProgram{
        queue_, std::string(name), load_or_compile(name, source), find_kernels(source)});
    programs_.emplace(source, program);
    return program;
}

std::unique_ptr<Module> ProgramCache::load_or_compile(std::string_view name,
                                                      const std::string& source) {
    const Device& device = queue_->device;
    const std::string translated = queue_->backend->translate(source);
    const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", to_string(device.backend),
                                        device.platform, device.name, device.driver, translated);
    if (const auto binary = disk_.find(key)) {
        try {
            auto module = queue_->backend->load(*binary);
            ++queue_->statistics.programs_from_disk;
            return module;
        } catch (const Error& refusal) {
            queue_->log(LogLevel::debug, refusal.what());
        }
    }
    queue_->log(LogLevel::debug, fmt::format("compiling {}", name));
    auto module = queue_->backend->compile(name, translated);
    ++queue_->statistics.programs_compiled;
    if (disk_.enabled() && !disk_.store(key, module->binary())) {
        queue_->log(LogLevel::debug, fmt::format("cannot keep {} in the cache folder", name));
    }
    return module;
}

} // namespace reconcl::detail
