#include "reference/wavelet.hpp"

#include "operators/wavelet/filters.hpp"

namespace reconcl::reference {
namespace {

/// The sample that stands at any position, or nothing where a zero does.
std::optional<long> source_of(long position, long length, WaveletMode mode) {
    while (position < 0 || position >= length) {
        if (mode == WaveletMode::zero) {
            return std::nullopt;
        }
        if (mode == WaveletMode::symmetric) {
            position = position < 0 ? -1 - position : 2 * length - 1 - position;
        } else if (position == length && length % 2 == 1) {
            position = length - 1;
        } else {
            position += (position < 0 ? 1 : -1) * (length + length % 2);
        }
    }
    return position;
}

ShapedSignal convolve(const ShapedSignal& signal, std::size_t axis,
                      const std::vector<double>& reversed_filter, WaveletMode mode) {
    const long taps = std::ssize(reversed_filter);
    const auto length = static_cast<long>(signal.shape[axis]);
    const bool periodic = mode == WaveletMode::periodization;
    const long count = periodic ? (length + 1) / 2 : (length + taps - 1) / 2;
    const auto inner = static_cast<long>(element_count(
        Shape(signal.shape.begin() + static_cast<long>(axis) + 1, signal.shape.end())));

    ShapedSignal band{signal.shape, {}};
    band.shape[axis] = count;
    band.values.resize(element_count(band.shape));
    for (long i = 0; i < std::ssize(band.values); ++i) {
        const long k = i / inner % count;
        for (long j = 0; j < taps; ++j) {
            if (const auto n = source_of(2 * k + (periodic ? taps / 2 : 1) - j, length, mode)) {
                band.values[i] +=
                    reversed_filter[taps - 1 - j] *
                    signal.values[(i / inner / count * length + *n) * inner + i % inner];
            }
        }
    }
    return band;
}

void paste(const ShapedSignal& part, const Shape& corner, ShapedSignal& whole) {
    for (std::size_t i = 0; i < part.values.size(); ++i) {
        std::size_t rest = i;
        std::size_t index = 0;
        std::size_t stride = 1;
        for (std::size_t axis = corner.size(); axis-- > 0;) {
            index += (corner[axis] + rest % part.shape[axis]) * stride;
            rest /= part.shape[axis];
            stride *= whole.shape[axis];
        }
        whole.values.at(index) = part.values[i];
    }
}

} // namespace

ShapedSignal wavelet_transform(const ShapedSignal& signal, const WaveletOptions& options) {
    if (options.levels == 0U) {
        return signal;
    }
    const auto filters = detail::filter_bank(options.wavelet).analysis;
    std::vector<ShapedSignal> bands{signal};
    for (const std::size_t axis : options.axes) {
        std::vector<ShapedSignal> halves;
        for (const auto& filter : filters) {
            for (const ShapedSignal& band : bands) {
                halves.push_back(convolve(band, axis, filter, options.mode));
            }
        }
        bands = halves;
    }

    WaveletOptions coarser = options;
    coarser.levels = options.levels.value() - 1;
    bands.front() = wavelet_transform(bands.front(), coarser);
    ShapedSignal whole{bands.front().shape, {}};
    for (const std::size_t axis : options.axes) {
        whole.shape[axis] += bands.back().shape[axis];
    }
    whole.values.resize(element_count(whole.shape));
    for (std::size_t number = 0; number < bands.size(); ++number) {
        Shape corner(whole.shape.size());
        for (std::size_t i = 0; i < options.axes.size(); ++i) {
            corner[options.axes[i]] = (number >> i & 1U) * bands.front().shape[options.axes[i]];
        }
        paste(bands[number], corner, whole);
    }
    return whole;
}

} // namespace reconcl::reference
