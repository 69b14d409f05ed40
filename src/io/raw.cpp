#include "io/raw.hpp"

#include "io/input_file.hpp"

#include <algorithm>

namespace reconcl::io {
namespace {

/// Where a frame, numbered in C order, comes when the same axes are in Fortran order.
std::size_t fortran_frame(const Shape& shape, std::size_t frame) {
    std::size_t position = 0;
    for (std::size_t axis = shape.size() - 2; axis-- > 0;) {
        position = position * shape[axis] + frame % shape[axis];
        frame /= shape[axis];
    }
    return position;
}

class RawReader final : public FileReader {
public:
    RawReader(const Path& source, ArrayInfo array, RawLayout layout)
        : FileReader(source, std::move(array)), file_(source), layout_(layout),
          shape_(stack_shape()) {
        const std::uint64_t bytes = shape_.frames * shape_.rows * row_size() * layout.type.bytes;
        file_.require_bytes(layout.offset, bytes);
        if (layout.ends_file && file_.size() != layout.offset + bytes) {
            refuse(source, "the file has {} bytes, but its header calls for only {}", file_.size(),
                   layout.offset + bytes);
        }
    }

private:
    void read_numbers(Range frames, Range rows, std::span<float> block) override {
        if (layout_.fortran_order && info().shape.size() > 1) {
            read_transposed(frames, rows, block);
            return;
        }
        const std::size_t run =
            rows.size() == shape_.rows ? block.size() : rows.size() * row_size();
        for (std::size_t i = 0; i * run < block.size(); ++i) {
            read_run(((frames.first + i) * shape_.rows + rows.first) * row_size(),
                     block.subspan(i * run, run));
        }
    }

    /// The file's order is (column, row, frame). Several columns are taken at once, so that whole
    /// cache lines of the block are filled.
    void read_transposed(Range frames, Range rows, std::span<float> block) {
        constexpr std::size_t columns_at_once = 16;
        const std::size_t numbers = numbers_per_sample(info().kind);
        const std::size_t line = shape_.frames * numbers;
        const std::size_t run = rows.size() * line;
        std::vector<float> runs(std::min(columns_at_once, shape_.columns) * run);
        for (std::size_t left = 0; left < shape_.columns; left += columns_at_once) {
            const std::size_t width = std::min(columns_at_once, shape_.columns - left);
            for (std::size_t column = 0; column < width; ++column) {
                read_run(((left + column) * shape_.rows + rows.first) * line,
                         std::span(runs).subspan(column * run, run));
            }
            float* to = &block[left * numbers];
            for (std::size_t frame = frames.first; frame < frames.stop; ++frame) {
                const std::size_t start = fortran_frame(info().shape, frame) * numbers;
                for (std::size_t row = 0; row < rows.size(); ++row, to += row_size()) {
                    for (std::size_t part = 0; part < numbers; ++part) {
                        for (std::size_t column = 0; column < width; ++column) {
                            to[column * numbers + part] =
                                runs[column * run + row * line + start + part];
                        }
                    }
                }
            }
        }
    }

    void read_run(std::size_t first_number, std::span<float> floats) {
        file_.read_floats(layout_.offset + first_number * layout_.type.bytes, layout_.type, floats);
    }

    InputFile file_;
    RawLayout layout_;
    StackShape shape_;
};

} // namespace

std::unique_ptr<ArrayReader> open_raw(const Path& path, ArrayInfo info, RawLayout layout) {
    return std::make_unique<RawReader>(path, std::move(info), layout);
}

void RawWriter::check_stream() const {
    if (!stream_) {
        fail_to_write(file_.destination(), system_cause());
    }
}

void RawWriter::start_at(std::uint64_t offset) {
    stream_.open(file_.draft(), std::ios::binary | std::ios::in); // Keeps the header.
    stream_.seekp(static_cast<std::streamoff>(offset));
    check_stream();
}

void RawWriter::append(Range /*frames*/, std::span<const float> block) {
    encoder_.encode_in_parts(block, [this](std::span<const char> bytes) {
        stream_.write(bytes.data(), std::ssize(bytes));
        check_stream();
    });
}

void RawWriter::put_in_place() {
    stream_.close();
    check_stream();
    file_.commit();
}

} // namespace reconcl::io
