#pragma once

#include "support/support.hpp"

#include <reconcl/reconcl.h>

#include <algorithm>
#include <array>

namespace reconcl::test {

inline ::testing::AssertionResult ok(reconcl_status status) {
    return ::testing::AssertionResult(status == RECONCL_OK) << reconcl_last_error();
}

/// Succeeds if the status is `expected`, with `words` in its message.
inline ::testing::AssertionResult refused(std::string_view words, reconcl_status status,
                                          reconcl_status expected = RECONCL_INVALID_ARGUMENT) {
    const std::string_view message = reconcl_last_error();
    return ::testing::AssertionResult(status == expected && message.find(words) != message.npos)
           << "status " << status << ": " << message;
}

/// A struct as the interface wants it.
template <class Struct> Struct sized(Struct value = {}) {
    value.struct_size = sizeof(value);
    return value;
}

struct Handle {
    Handle() = default;
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { reconcl_destroy(value); }

    operator reconcl_handle() const { return value; }
    reconcl_handle* put() {
        reconcl_destroy(value);
        return &value;
    }

    reconcl_handle value = 0;
};

/// A parallel beam of 30 views, 3 rows and 21 columns.
inline constexpr const char* small_scan =
    R"({"detector": {"size": [21, 3]}, "angles": {"step": 6, "count": 30}})";
inline constexpr std::size_t scan_length = 30 * 3 * 21;
inline constexpr std::size_t volume_length = 3 * 21 * 21;

/// The result of a plan on host memory, or nothing.
inline std::vector<float> run(reconcl_plan plan, const std::vector<float>& source,
                              int32_t operation = RECONCL_FORWARD) {
    auto input = sized<reconcl_layout>();
    auto output = sized<reconcl_layout>();
    EXPECT_TRUE(ok(reconcl_plan_layout(plan, &input, &output)));
    std::vector<float> result(operation == RECONCL_FORWARD ? output.length : input.length, NAN);
    EXPECT_TRUE(ok(reconcl_plan_run(plan, operation, source.data(), source.size(), result.data(),
                                    result.size())));
    return result;
}

class CInterface : public ::testing::Test {
protected:
    void SetUp() override { ASSERT_TRUE(ok(reconcl_context_create(nullptr, nullptr, c.put()))); }

    [[nodiscard]] reconcl_statistics statistics() const {
        auto totals = sized<reconcl_statistics>();
        EXPECT_TRUE(ok(reconcl_context_statistics(c, &totals)));
        return totals;
    }

    [[nodiscard]] std::string take_warnings() const {
        std::array<char, 1000> text{};
        EXPECT_TRUE(ok(reconcl_context_warnings(c, text.data(), text.size())));
        return text.data();
    }

    Handle c;
    Handle plan;
};

} // namespace reconcl::test
