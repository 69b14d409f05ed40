#include "io/sixteen_bits.hpp"

#include "io/file_array.hpp"
#include "io/paths.hpp"

#include <reconcl/io/output_file.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>

namespace reconcl::io {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

/// Frames that wait, as floats in a hidden file, for their range to be known.
class Spool {
public:
    /// An existing folder may be the only place that can be written.
    explicit Spool(const Path& output)
        : output_(output),
          file_(draft_in(is_directory(output) ? output : resolved(output).parent_path())),
          stream_(file_.draft(), std::ios::binary | std::ios::in | std::ios::out) {}

    void add(std::span<const float> block) {
        stream_.write(reinterpret_cast<const char*>(block.data()),
                      static_cast<std::streamsize>(block.size_bytes()));
        check();
    }

    void pour_into(StackWriter& writer, StackShape shape) {
        stream_.seekg(0);
        std::vector<float> frame(shape.rows * shape.columns);
        for (std::size_t i = 0; i < shape.frames; ++i) {
            stream_.read(reinterpret_cast<char*>(frame.data()),
                         static_cast<std::streamsize>(std::span(frame).size_bytes()));
            check();
            writer.write({i, i + 1}, frame);
        }
    }

private:
    void check() const {
        if (!stream_) {
            fail_to_write(output_, system_cause());
        }
    }

    Path output_;
    OutputFile file_; ///< Never committed.
    std::fstream stream_;
};

class SixteenBitWriter final : public FileWriter {
public:
    SixteenBitWriter(const Format& format, const Path& path, ArrayInfo info)
        : FileWriter(path, info), format_(&format), path_(path), info_(std::move(info)) {
        const bool given = info_.range.has_value();
        info_.range = info_.range.value_or(ValueRange{0, 1});
        file_ = format.create(path, info_); // What cannot be written fails before any work.
        if (!given) {
            file_.reset();
            spool_.emplace(path);
        }
    }

    [[nodiscard]] std::optional<Quantization> quantization() const override {
        return Quantization{*info_.range, clipped_};
    }

private:
    void append(Range frames, std::span<const float> block) override {
        if (!spool_) {
            count_clipped(block);
            file_->write(frames, block);
            return;
        }
        widen_range(block);
        spool_->add(block);
        if (const StackShape shape = as_stack(info_.shape); frames.stop == shape.frames) {
            const double low = least_ <= most_ ? least_ : 0;
            info_.range = {low, least_ < most_ ? most_ : low + std::max(1.0, std::abs(low))};
            file_ = format_->create(path_, info_);
            spool_->pour_into(*file_, shape);
            spool_.reset();
        }
    }

    void count_clipped(std::span<const float> block) {
        const auto low = static_cast<float>(info_.range->low);
        const auto high = static_cast<float>(info_.range->high);
        clipped_ += block.size() - std::ranges::count_if(block, [=](float value) {
                        return value >= low && value <= high;
                    });
    }

    void widen_range(std::span<const float> block) {
        for (const float value : block) {
            if (std::isfinite(value)) {
                least_ = std::min(least_, value);
                most_ = std::max(most_, value);
            } else {
                ++clipped_;
            }
        }
    }

    void put_in_place() override { file_->commit(); }

    const Format* format_;
    Path path_;
    ArrayInfo info_;
    std::unique_ptr<ArrayWriter> file_;
    std::optional<Spool> spool_;
    float least_ = infinity;
    float most_ = -infinity;
    std::size_t clipped_ = 0;
};

} // namespace

void restore_values(ValueRange range, std::span<float> samples) {
    const double step = step_of(range);
    for (float& sample : samples) {
        sample = static_cast<float>(range.low + sample * step);
    }
}

std::size_t stored_bytes(const ArrayInfo& info) {
    return info.range ? sizeof(std::uint16_t) : numbers_per_sample(info.kind) * sizeof(float);
}

std::span<const char> SampleEncoder::encode(std::span<const float> block) {
    if (!range_) {
        return {reinterpret_cast<const char*>(block.data()), block.size_bytes()};
    }
    steps_.resize(block.size());
    const double low = range_->low;
    const double per_unit = 1 / step_of(*range_);
    std::ranges::transform(block, steps_.begin(), [=](float value) {
        const double rounded_up = (value - low) * per_unit + 0.5;
        return static_cast<std::uint16_t>(rounded_up > 0 ? std::min(rounded_up, top_step) : 0);
    });
    return {reinterpret_cast<const char*>(steps_.data()), std::span(steps_).size_bytes()};
}

std::unique_ptr<ArrayWriter> create_sixteen_bit(const Format& format, const Path& path,
                                                ArrayInfo info) {
    require(format.keeps_range,
            "{}: this format cannot record the scale of 16-bit samples: use .tif, .h5, .nii or a "
            "folder",
            to_utf8(path));
    require(info.kind != SampleKind::complex, "{}: complex samples cannot be stored in 16 bits",
            to_utf8(path));
    if (const auto range = info.range) {
        constexpr double largest = std::numeric_limits<float>::max();
        require(range->low < range->high && range->low >= -largest && range->high <= largest,
                "{}: the range of 16-bit samples must rise and be finite, but it is {} to {}",
                to_utf8(path), range->low, range->high);
    }
    return std::make_unique<SixteenBitWriter>(format, path, std::move(info));
}

} // namespace reconcl::io
