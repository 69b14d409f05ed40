#pragma once

#include <reconcl/array.hpp>
#include <reconcl/export.hpp>
#include <reconcl/shape.hpp>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace reconcl {

/// Integer macros that specialise a program when it is compiled.
using Defines = std::map<std::string, std::int64_t, std::less<>>;

struct Extent {
    std::size_t x = 1;
    std::size_t y = 1;
    std::size_t z = 1;
};

/// The work-items of a launch. `items` is rounded up to whole groups, so kernels check bounds.
struct Grid {
    Extent items;
    Extent group;
};

namespace detail {

struct CompiledProgram;
struct LoadedKernel;

enum class ArgumentKind { pointer, int32, int64, float32, other };

struct Argument {
    ArgumentKind kind = ArgumentKind::other;
    Bytes memory;                ///< For a pointer.
    const void* value = nullptr; ///< For anything else.
    std::size_t value_size = 0;
};

template <class T> Argument make_argument(const T& value) {
    if constexpr (requires { value.bytes(); }) {
        return {.kind = ArgumentKind::pointer, .memory = value.bytes()};
    } else {
        static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && sizeof(T) >= 4 &&
                          !std::is_same_v<T, double>,
                      "a kernel takes views, 32- and 64-bit integers, floats and plain structs");
        constexpr auto integer = sizeof(T) == 4 ? ArgumentKind::int32 : ArgumentKind::int64;
        constexpr auto other =
            std::is_same_v<T, float> ? ArgumentKind::float32 : ArgumentKind::other;
        return {std::is_integral_v<T> ? integer : other, {}, &value, sizeof(T)};
    }
}

} // namespace detail

/// One entry point of a Program.
class RECONCL_API Kernel {
public:
    Kernel() = default;

    /// Queues a launch. A View or Array stands for a GLOBAL pointer (an empty one for a pointer
    /// that the kernel does not follow), std::size_t for index_t and Complex for float2. The
    /// arguments are checked against the kernel's declaration.
    template <class... Arguments>
    void operator()(const Grid& grid, const Arguments&... arguments) const {
        launch(grid, std::array<detail::Argument, sizeof...(Arguments)>{
                         detail::make_argument(arguments)...});
    }

private:
    friend class Program;
    void launch(const Grid& grid, std::span<const detail::Argument> arguments) const;

    std::shared_ptr<detail::LoadedKernel> loaded_;
};

/// Kernel source compiled for one context. Context::program and Context::compile make one.
class RECONCL_API Program {
public:
    [[nodiscard]] Kernel kernel(std::string_view name) const;

private:
    friend class Context;
    explicit Program(std::shared_ptr<detail::CompiledProgram> compiled)
        : compiled_(std::move(compiled)) {}

    std::shared_ptr<detail::CompiledProgram> compiled_;
};

} // namespace reconcl
