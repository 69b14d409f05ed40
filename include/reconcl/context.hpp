#pragma once

#include <reconcl/array.hpp>
#include <reconcl/device.hpp>
#include <reconcl/export.hpp>
#include <reconcl/kernel.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reconcl {

enum class LogLevel { debug, warning };
using LogCallback = std::function<void(LogLevel, std::string_view message)>;

/// Tuning values by kernel family, such as {{"backproject", {{"SLICES", 4}}}}.
using Tuning = std::map<std::string, Defines, std::less<>>;

struct ContextOptions {
    /// Defaults to $RECONCL_PROFILE, or else to what suits the device. Profile::gpu on a CPU also
    /// imposes a small GPU's limits.
    std::optional<Profile> profile;
    /// Where compiled programs are kept; an empty path keeps none. Defaults to $RECONCL_CACHE_DIR,
    /// or else to "reconcl" in the user's cache folder.
    std::optional<std::filesystem::path> cache_folder;
    /// Takes precedence over all stored tuning values.
    Tuning tuning;
    LogCallback log;
    /// The site's values from `reconcl tune`; an empty path reads none. Defaults to
    /// default_tuning_file(). A file that cannot be understood is reported to `log` and left out.
    std::optional<std::filesystem::path> tuning_file;
};

/// $RECONCL_TUNING_FILE, where "none" gives an empty path, or else "reconcl/tuning.json" in the
/// user's configuration folder.
[[nodiscard]] RECONCL_API std::filesystem::path default_tuning_file();

/// Running totals since a context was opened.
struct ContextStatistics {
    std::uint64_t allocations = 0;
    std::uint64_t bytes_in_use = 0;
    std::uint64_t peak_bytes = 0;
    std::uint64_t bytes_uploaded = 0;
    std::uint64_t bytes_downloaded = 0;
    std::uint64_t launches = 0;
    std::uint64_t programs_compiled = 0;
    std::uint64_t programs_from_disk = 0;
};

namespace detail {
class Backend;
struct ContextState;
} // namespace detail

/// One device, one in-order queue and the program cache. Copies are handles to the same state,
/// which serves one thread at a time; separate contexts are independent.
///
/// Launches, copy() and zero() only queue work. Transfers to and from the host wait for it.
class RECONCL_API Context {
public:
    /// Opens the first of select_devices(selector).
    explicit Context(std::string_view selector = {}, ContextOptions options = {});
    explicit Context(const Device& device, ContextOptions options = {});

    [[nodiscard]] const Device& device() const noexcept;
    [[nodiscard]] Profile profile() const noexcept;
    /// The device's limits, or the tighter ones of a forced GPU profile.
    [[nodiscard]] const DeviceLimits& limits() const noexcept;
    [[nodiscard]] ContextStatistics statistics() const noexcept;

    /// An array with unspecified contents.
    template <class T> [[nodiscard]] Array<T> allocate(std::size_t size) const {
        return {allocate_buffer(size, sizeof(T)), size};
    }

    template <class T> [[nodiscard]] StagedArray<T> allocate_staged(std::size_t size) const {
        Staging staging = allocate_staging(size, sizeof(T));
        StagedArray<T> staged;
        staged.host_memory_ = std::move(staging.host);
        staged.host_ = {static_cast<T*>(staging.address), size};
        staged.device_ = {std::move(staging.device), size};
        return staged;
    }

    /// A staged array whose host side is the caller's memory, which must outlive it. Constant
    /// elements are uploaded at once. A CPU device works in that memory, and copies nothing.
    template <class T> [[nodiscard]] StagedArray<T> borrow(std::span<T> host) const {
        StagedArray<T> staged;
        staged.host_ = host;
        staged.device_ = {borrow_buffer(std::as_bytes(host), sizeof(T), std::is_const_v<T>),
                          host.size()};
        return staged;
    }

    /// Copies a vector, span or other contiguous range to a new array.
    template <class Host> [[nodiscard]] auto upload(const Host& source) const {
        auto array = allocate<typename Host::value_type>(source.size());
        upload(source, array.view());
        return array;
    }

    template <class Host>
    void upload(const Host& source, View<typename Host::value_type> destination) const {
        write(std::as_bytes(std::span(source)), destination.bytes());
    }

    /// Copies an Array or View to a new vector.
    template <class Source> [[nodiscard]] auto download(const Source& source) const {
        std::vector<typename Source::value_type> host(source.size());
        download(source, host);
        return host;
    }

    template <class Source>
    void download(const Source& source, std::span<typename Source::value_type> destination) const {
        read(source.bytes(), std::as_writable_bytes(destination));
    }

    /// Copies between device arrays of one size that do not overlap.
    template <class Source>
    void copy(const Source& source, View<typename Source::value_type> destination) const {
        copy_bytes(source.bytes(), destination.bytes());
    }

    template <class T> void zero(View<T> destination) const {
        static_assert(!std::is_const_v<T>);
        zero_bytes(destination.bytes());
    }

    /// Waits for all queued work.
    void finish() const;

    /// One of the library's kernel files, such as "core/fft_lanes.cl".
    [[nodiscard]] Program program(std::string_view file, const Defines& defines = {}) const;

    /// The caller's own kernels, in the library's dialect. `name` appears in compiler messages.
    [[nodiscard]] Program compile(std::string_view name, std::string_view source,
                                  const Defines& defines = {}) const;

    /// The tuning values of a kernel family on this device and profile: the caller's, then the
    /// site's, then those that the library ships.
    [[nodiscard]] Defines tuning(std::string_view family) const;

    void log(LogLevel level, std::string_view message) const;

    /// For the library's own use.
    Context(const Device& device, std::unique_ptr<detail::Backend> backend, ContextOptions options);
    [[nodiscard]] detail::Backend& backend() const noexcept;

private:
    struct Staging {
        std::shared_ptr<detail::HostBuffer> host;
        void* address = nullptr;
        std::shared_ptr<detail::Buffer> device;
    };

    [[nodiscard]] std::shared_ptr<detail::Buffer> allocate_buffer(std::size_t count,
                                                                  std::size_t element_size) const;
    [[nodiscard]] Staging allocate_staging(std::size_t count, std::size_t element_size) const;
    [[nodiscard]] std::shared_ptr<detail::Buffer>
    borrow_buffer(std::span<const std::byte> host, std::size_t element_size, bool is_input) const;
    void write(std::span<const std::byte> source, detail::Bytes destination) const;
    void read(detail::Bytes source, std::span<std::byte> destination) const;
    void copy_bytes(detail::Bytes source, detail::Bytes destination) const;
    void zero_bytes(detail::Bytes destination) const;

    std::shared_ptr<detail::ContextState> state_;
};

} // namespace reconcl
