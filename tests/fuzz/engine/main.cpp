// libFuzzer's way in. $FUZZ_TARGET names the target, and $FUZZ_FOLDER its empty scratch folder, in
// which the seeds are written to seeds/. Without a target it lists them.
#include "../targets.hpp"

#include <reconcl/error.hpp>

#include <cstdlib>
#include <iostream>

namespace {

reconcl::fuzz::Target chosen;
reconcl::fuzz::Path folder;

} // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
    const char* name = std::getenv("FUZZ_TARGET");
    for (const auto& target : reconcl::fuzz::targets()) {
        if (name == nullptr) {
            std::cout << target.name << '\n';
        } else if (target.name == name) {
            chosen = target;
        }
    }
    if (!chosen.parse || std::getenv("FUZZ_FOLDER") == nullptr) {
        std::exit(name == nullptr ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    folder = std::getenv("FUZZ_FOLDER");
    create_directories(folder / "seeds");
    int number = 0;
    for (const std::string& seed : chosen.seeds(folder)) {
        reconcl::fuzz::put(folder / "seeds" / std::to_string(++number), seed);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    try {
        chosen.parse(folder, {bytes, size});
    } catch (const reconcl::Error&) {
        return 0; // A refusal is a right answer.
    }
    return 0;
}
