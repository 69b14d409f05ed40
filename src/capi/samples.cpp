#include "capi/samples.hpp"

#include "capi/arguments.hpp"

namespace reconcl::capi {

SampleReader::SampleReader(std::string_view what, std::int32_t type, const void* data,
                           std::uint64_t length, std::size_t rows, std::size_t columns)
    : shape_{parts_in(what, length, element_count({rows, columns})), rows, columns} {
    switch (type) {
    case RECONCL_FLOAT32:
        samples_ = span_of(what, static_cast<const float*>(data), length);
        break;
    case RECONCL_UINT16:
        samples_ = span_of(what, static_cast<const std::uint16_t*>(data), length);
        break;
    case RECONCL_UINT8:
        samples_ = span_of(what, static_cast<const std::uint8_t*>(data), length);
        break;
    default:
        fail(ErrorCode::invalid_argument,
             "there is no sample type {}: give RECONCL_FLOAT32, RECONCL_UINT16 or RECONCL_UINT8",
             type);
    }
}

bool SampleReader::holds_integers() const {
    return !std::holds_alternative<std::span<const float>>(samples_);
}

std::span<const std::byte> SampleReader::bytes() const {
    return std::visit([](auto samples) { return std::as_bytes(samples); }, samples_);
}

SampleReader SampleReader::split_off(std::size_t frames) {
    require(frames <= shape_.frames, "{} of only {} frames cannot be from after the scan", frames,
            shape_.frames);
    SampleReader last = *this;
    last.shape_.frames = frames;
    shape_.frames -= frames;
    std::visit(
        [&](auto& samples) { samples = samples.last(frames * shape_.rows * shape_.columns); },
        last.samples_);
    return last;
}

void SampleReader::read_block(Range frames, Range rows, std::span<float> block) {
    const auto convert = [&](auto samples) {
        auto next = block.begin();
        for (std::size_t frame = frames.first; frame < frames.stop; ++frame) {
            const std::size_t first = (frame * shape_.rows + rows.first) * shape_.columns;
            next = std::copy_n(&samples[first], rows.size() * shape_.columns, next);
        }
    };
    std::visit(convert, samples_);
}

} // namespace reconcl::capi
