#include <reconcl/io/pair_reader.hpp>

namespace reconcl::io {

StackShape PairReader::stack_shape() const {
    StackShape shape = array_->stack_shape();
    shape.columns *= 2;
    return shape;
}

void PairReader::read_block(Range frames, Range rows, std::span<float> block) {
    const std::size_t count = block.size() / 2;
    if (array_->info().kind == SampleKind::complex) {
        array_->read_complex_block(frames, rows, {reinterpret_cast<Complex*>(block.data()), count});
        return;
    }
    array_->read(frames, rows, block.first(count));
    for (std::size_t i = count; i-- > 0;) {
        block[2 * i] = block[i];
        block[2 * i + 1] = 0;
    }
}

} // namespace reconcl::io
