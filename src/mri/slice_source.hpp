#pragma once

#include <reconcl/mri/acquisition.hpp>
#include <reconcl/mri/coils.hpp>

namespace reconcl::mri {

/// Shortens the readouts of k-space on the host, one coil at a time.
class ReadoutShortener {
public:
    /// `kspace` is the shape of the whole array, of which run() takes any whole coils.
    ReadoutShortener(const Context& context, const Shape& kspace, std::size_t kept);

    void run(std::span<const Complex> kspace, std::vector<Complex>& shortened);

private:
    Context context_;
    std::size_t lines_;
    ReadoutCrop crop_;
    Array<Complex> whole_, cropped_;
};

/// Gives the k-space of an acquisition slice by slice, wherever it is kept. The acquisition must
/// outlive it.
class SliceSource {
public:
    SliceSource(const Acquisition& acquisition, std::size_t slices);

    /// From now on, readouts have only the central `kept` pixels of their field of view.
    void shorten_readouts(const Context& context, std::size_t kept);

    /// All contrasts and frames of a slice, which last until another is asked for.
    [[nodiscard]] std::span<const Complex> read(std::size_t slice);

private:
    [[nodiscard]] std::span<const Complex> recorded(std::size_t slice);

    const Acquisition& acquisition_;
    std::size_t slice_size_;
    std::optional<ReadoutShortener> shortener_;
    std::optional<std::size_t> recorded_slice_, short_slice_;
    std::vector<Complex> recorded_, short_;
};

} // namespace reconcl::mri
