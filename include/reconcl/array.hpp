#pragma once

#include <reconcl/export.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace reconcl {

class Context;

namespace detail {

class Buffer;
class HostBuffer;

/// A stretch of a device buffer, without its element type.
struct Bytes {
    Buffer* buffer = nullptr;
    std::size_t offset = 0;
    std::size_t size = 0;

    friend bool operator==(const Bytes&, const Bytes&) = default;
};

[[nodiscard]] inline bool overlap(Bytes a, Bytes b) noexcept {
    return a.buffer == b.buffer && a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

RECONCL_API void check_subview(std::size_t first, std::size_t count, std::size_t size);

} // namespace detail

/// Borrows consecutive elements of device memory, as std::span does on the host.
template <class T> class View {
public:
    using value_type = std::remove_const_t<T>;

    View() = default;
    explicit View(detail::Bytes bytes) : bytes_(bytes) {}

    template <class Mutable>
        requires std::is_same_v<const Mutable, T>
    View(const View<Mutable>& other) : bytes_(other.bytes()) {}

    [[nodiscard]] std::size_t size() const noexcept { return bytes_.size / sizeof(T); }
    [[nodiscard]] bool empty() const noexcept { return bytes_.size == 0; }
    [[nodiscard]] detail::Bytes bytes() const noexcept { return bytes_; }

    [[nodiscard]] View subview(std::size_t first, std::size_t count) const {
        detail::check_subview(first, count, size());
        return View({bytes_.buffer, bytes_.offset + first * sizeof(T), count * sizeof(T)});
    }

    [[nodiscard]] View first(std::size_t count) const { return subview(0, count); }

    /// The same memory as other elements, such as complex numbers as pairs of floats. A kernel
    /// needs the view to start at a multiple of the new element's size.
    template <class Other> [[nodiscard]] auto as() const {
        return View<std::conditional_t<std::is_const_v<T>, const Other, Other>>(bytes_);
    }

private:
    detail::Bytes bytes_;
};

/// Owns device memory. Context::allocate and Context::upload make one.
template <class T> class Array {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    using value_type = T;

    Array() = default;
    Array(Array&& other) noexcept
        : buffer_(std::move(other.buffer_)), size_(std::exchange(other.size_, 0)) {}
    Array& operator=(Array&& other) noexcept {
        buffer_ = std::move(other.buffer_);
        size_ = std::exchange(other.size_, 0);
        return *this;
    }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
    [[nodiscard]] detail::Bytes bytes() const noexcept {
        return {buffer_.get(), 0, size_ * sizeof(T)};
    }

    [[nodiscard]] View<T> view() { return View<T>(bytes()); }
    [[nodiscard]] View<const T> view() const { return View<const T>(bytes()); }
    operator View<T>() & { return view(); }
    operator View<const T>() const { return view(); }

    /// For the library's own use.
    Array(std::shared_ptr<detail::Buffer> buffer, std::size_t size)
        : buffer_(std::move(buffer)), size_(size) {}

private:
    std::shared_ptr<detail::Buffer> buffer_;
    std::size_t size_ = 0;
};

/// A device array with a host side made for fast transfers: pinned memory beside a GPU, and the
/// very same memory on a CPU device, where Context::upload and Context::download between the two
/// sides copy nothing. Treat them as one array: leave the host side alone while queued work uses
/// the device side.
template <class T> class StagedArray {
public:
    StagedArray() = default;

    [[nodiscard]] std::span<T> host() { return host_.first(device_.size()); }
    [[nodiscard]] View<T> device() { return device_.view(); }

private:
    friend class Context;

    std::shared_ptr<detail::HostBuffer> host_memory_;
    std::span<T> host_;
    Array<std::remove_const_t<T>> device_;
};

} // namespace reconcl
