#include "io/compressed_frames.hpp"

#include "io/file_array.hpp"
#include "io/piece_reader.hpp"
#include "io/side_by_side.hpp"

namespace reconcl::io {
namespace {

class CompressedFrames final : public FileReader {
public:
    CompressedFrames(const Path& name, std::unique_ptr<ArrayReader> frames, std::size_t strip_rows,
                     Threads threads)
        : FileReader(name, frames->info()), frames_(std::move(frames)), threads_(threads) {
        constexpr std::size_t thinnest_slab = 8;
        const StackShape shape = stack_shape();
        if (strip_rows > thinnest_slab) {
            strips_.emplace(shape, StackShape{1, std::min(strip_rows, shape.rows), shape.columns},
                            NumberType{}, [this](const Piece& strip, std::span<char> samples) {
                                decode(strip.frames.first, strip.rows,
                                       {reinterpret_cast<float*>(samples.data()),
                                        strip.rows.size() * row_size()});
                            });
        }
    }

private:
    void read_numbers(Range frames, Range rows, std::span<float> block) override {
        if (strips_) {
            strips_->read(frames, rows, block);
            return;
        }
        decode_side_by_side(frames.size(), block.size_bytes() / frames.size(), [&](std::size_t i) {
            decode(frames.first + i, rows, frame_in(block, frames, frames.first + i));
        });
    }

    void decode(std::size_t frame, Range rows, std::span<float> samples) {
        const auto lock =
            threads_ == Threads::one ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
        frames_->read({frame, frame + 1}, rows, samples);
    }

    std::unique_ptr<ArrayReader> frames_;
    Threads threads_;
    std::mutex mutex_;
    std::optional<PieceReader> strips_;
};

} // namespace

std::unique_ptr<ArrayReader> decode_once(const Path& name, std::unique_ptr<ArrayReader> frames,
                                         std::size_t strip_rows, Threads threads) {
    if (strip_rows == 0 || frames->info().kind == SampleKind::complex ||
        frames->stack_shape().frames == 1) {
        return frames;
    }
    return std::make_unique<CompressedFrames>(name, std::move(frames), strip_rows, threads);
}

} // namespace reconcl::io
