#include "targets.hpp"

#include "support/support.hpp"

namespace reconcl::test {
namespace {

// A seed that is refused would leave the fuzzer at the parser's door.
TEST(FuzzTargets, TakeTheirSeedsAndSurviveThemCutShort) {
    for (const fuzz::Target& target : fuzz::targets()) {
        const ScratchFolder folder;
        for (const std::string& seed : target.seeds(folder.path())) {
            SCOPED_TRACE(std::string(target.name) + ": " + ::testing::PrintToString(seed));
            EXPECT_NO_THROW(target.parse(folder.path(), seed));
            for (std::size_t size = 0; size < seed.size(); size += seed.size() / 40 + 1) {
                try {
                    target.parse(folder.path(), seed.substr(0, size));
                } catch (const Error& error) {
                    EXPECT_LE(error.code(), ErrorCode::invalid_input) << error.what();
                }
            }
        }
    }
}

} // namespace
} // namespace reconcl::test
