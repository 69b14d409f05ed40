#include "io/tiff/description.hpp"

#include "io/sixteen_bits.hpp"
#include "io/text.hpp"
#include "io/units.hpp"

namespace reconcl::io {
namespace {

/// Past 4 GB ImageJ writes only the first page.
StatedFrames of_imagej(std::string_view description) {
    const auto size = [description](std::string_view key) {
        return to_number<std::size_t>(text_after(description, key, "\n")).value_or(1);
    };
    const StatedFrames hyperstack{{size("\nframes="), size("\nslices="), size("\nchannels=")},
                                  true};
    const StatedFrames stack{{size("\nimages=")}, true};
    return hyperstack.count() == stack.count() ? hyperstack : stack;
}

StatedFrames of_tifffile(std::string_view description, std::size_t rows, std::size_t columns) {
    Shape shape;
    for (const auto size : split(text_after(description, "\"shape\": [", "]"), ", ")) {
        shape.push_back(to_number<std::size_t>(size).value_or(0));
    }
    if (shape.size() < 2 || shape.end()[-2] != rows || shape.back() != columns) {
        return {};
    }
    shape.resize(shape.size() - 2);
    return {shape, text_after(description, "\"truncated\": ", ",}") == "true"};
}

} // namespace

double StatedFrames::count() const {
    double product = 1;
    for (const std::size_t size : axes) {
        product *= static_cast<double>(size);
    }
    return product;
}

StatedFrames stated_frames(std::string_view description, std::size_t rows, std::size_t columns) {
    StatedFrames frames = description.starts_with("ImageJ=")
                              ? of_imagej(description)
                              : of_tifffile(description, rows, columns);
    std::erase(frames.axes, 1);
    return frames;
}

std::string imagej_description(const ArrayInfo& info, std::size_t pages) {
    // ImageJ has no complex samples, and a file that claims to be its own should be one.
    std::string text = info.kind == SampleKind::complex ? "" : "ImageJ=1.11a\n";
    text += fmt::format("images={0}\nslices={0}\n", pages);
    if (info.voxel) {
        // ImageJ ignores the sizes without a unit, and with one called "pixel".
        text += fmt::format("unit={}\nspacing={}\n",
                            info.unit == LengthUnit::unknown ? "unit" : symbol_of(info.unit),
                            (*info.voxel)[2]);
    }
    if (info.range) {
        text +=
            fmt::format("cf=0\nc0={}\nc1={}\nvunit=value\n", info.range->low, step_of(*info.range));
    }
    return text;
}

LengthUnit stated_unit(std::string_view description) {
    return find_length_unit(text_after(description, "\nunit=", "\n"));
}

std::optional<ValueRange> stated_range(std::string_view description) {
    const auto low = to_number<double>(text_after(description, "\nc0=", "\n"));
    const auto step = to_number<double>(text_after(description, "\nc1=", "\n"));
    return low && step ? std::optional(range_of(*low, *step)) : std::nullopt;
}

} // namespace reconcl::io
