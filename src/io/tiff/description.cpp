#include "io/tiff/description.hpp"

#include "io/text.hpp"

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

} // namespace reconcl::io
