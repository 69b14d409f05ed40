#pragma once

#include <reconcl/mri/coils.hpp>

#include <optional>

namespace reconcl::mri {

/// Takes arrays (coil, sample) to the device, and whitens and compresses their coils on the way.
class VirtualCoils {
public:
    /// Without noise samples nothing is whitened.
    VirtualCoils(const Context& context, std::span<const Complex> noise, std::size_t coils,
                 std::size_t kept);

    [[nodiscard]] std::size_t count() const noexcept { return kept_; }

    /// Chooses the compression that keeps the most of `reference`.
    void fit(std::span<const Complex> reference);
    void upload(std::span<const Complex> data, View<Complex> mixed);
    /// The adjoint of the compression, which fit() must have chosen.
    void download_expanded(View<const Complex> mixed, std::span<Complex> data);

private:
    Context context_;
    std::size_t coils_;
    std::size_t kept_;
    CoilMatrix compression_;
    std::optional<CoilMixer> whitener_, compressor_;
    Array<Complex> raw_, white_;

    /// Lasts until the next call.
    [[nodiscard]] View<const Complex> upload_whitened(std::span<const Complex> data);
    [[nodiscard]] View<Complex> room_in(Array<Complex>& array, std::size_t size) const;
};

} // namespace reconcl::mri
