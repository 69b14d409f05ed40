#pragma once

#include <reconcl/export.hpp>
#include <reconcl/io/array_file.hpp>

namespace reconcl::io {

/// Reads any array as complex numbers, each a pair of floats, so its stack has twice the columns.
/// The array must outlive it.
class RECONCL_IO_API PairReader final : public StackReader {
public:
    explicit PairReader(ArrayReader& array) : array_(&array) {}

    [[nodiscard]] StackShape stack_shape() const override;
    [[nodiscard]] bool holds_integers() const override { return array_->holds_integers(); }

private:
    void read_block(Range frames, Range rows, std::span<float> block) override;

    ArrayReader* array_;
};

} // namespace reconcl::io
