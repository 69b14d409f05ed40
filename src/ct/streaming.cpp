#include <reconcl/ct/streaming.hpp>

#include "runtime/fail.hpp"

#include <reconcl/ct/correction.hpp>

#include <algorithm>
#include <optional>

namespace reconcl::ct {
namespace {

StackShape block_shape(const Geometry& geometry, const StreamingOptions& options) {
    require(options.batch_views > 0, "streaming: batch_views must be positive");
    return {std::min(options.batch_views, geometry.view_count()), geometry.detector.rows,
            geometry.detector.columns};
}

StackShape whole_shape(const Geometry& geometry, const StreamingOptions& options) {
    return slab_shape(geometry, options.fbp.region, with_defaults(geometry).volume.size[2]);
}

std::size_t size_of(StackShape shape) {
    return element_count({shape.frames, shape.rows, shape.columns});
}

} // namespace

struct StreamingReconstructor::State {
    Context context;
    StackShape volume_shape;
    StackShape block;
    FilteredBackprojector fbp;
    std::vector<bool> pushed;
    std::size_t missing = 0;
    Corrector corrector{context, block};
    Array<float> volume = context.allocate<float>(size_of(volume_shape));
    Array<float> device_frames = context.allocate<float>(size_of(block));
    Array<float> flat{}, dark{};
    // Apart from the device's copy, so that frames can come while it works.
    std::vector<float> frames = std::vector<float>(size_of(block));
    std::vector<std::size_t> waiting{};
    /// Of a batch, which may then be in the volume wholly, partly or not at all.
    std::optional<Error> failure{};

    [[nodiscard]] std::size_t frame_size() const { return block.rows * block.columns; }

    void require_intact() const {
        if (failure) {
            fail(failure->code(), "streaming: frames were lost, so restart() the scan: {}",
                 failure->what());
        }
    }

    void add_waiting_frames() {
        require_intact();
        try {
            if (!waiting.empty()) {
                add_batch();
            }
        } catch (const Error& error) {
            failure = error;
            throw;
        } catch (const std::bad_alloc&) {
            failure.emplace(ErrorCode::out_of_memory, "the host is out of memory");
            throw;
        }
    }

    void add_batch() {
        const StackShape shape{waiting.size(), block.rows, block.columns};
        const View<float> projections = device_frames.view().first(size_of(shape));
        context.upload(std::span(frames).first(projections.size()), projections);
        if (flat.empty()) {
            corrector.repair(projections, shape);
        } else {
            corrector.correct(projections, shape, flat, dark);
        }
        fbp.add(projections, waiting, {0, block.rows}, volume, {0, volume_shape.frames});
        waiting.clear();
    }
};

StreamingReconstructor::StreamingReconstructor(const Context& context, const Geometry& geometry,
                                               const StreamingOptions& options)
    : state_(std::make_unique<State>(State{context,
                                           whole_shape(geometry, options),
                                           block_shape(geometry, options),
                                           {context, geometry, options.fbp, 0, options.batch_views},
                                           std::vector<bool>(geometry.view_count())})) {
    State& state = *state_;
    require(options.dark.empty() || !options.flat.empty(),
            "streaming: a dark frame needs a flat one");
    if (!options.flat.empty()) {
        require_size("streaming: the flat", options.flat.size(), state.frame_size());
        state.flat = context.upload(options.flat);
        state.dark = options.dark.empty() ? context.upload(std::vector<float>(state.frame_size()))
                                          : context.upload(options.dark);
        require_size("streaming: the dark", state.dark.size(), state.frame_size());
    }
    restart();
}

StreamingReconstructor::StreamingReconstructor(StreamingReconstructor&&) noexcept = default;
StreamingReconstructor&
StreamingReconstructor::operator=(StreamingReconstructor&&) noexcept = default;
StreamingReconstructor::~StreamingReconstructor() = default;

std::size_t StreamingReconstructor::memory_bytes(const Context& context, const Geometry& geometry,
                                                 const StreamingOptions& options) {
    const StackShape block = block_shape(geometry, options);
    return (size_of(whole_shape(geometry, options)) +
            size_of({block.frames + 2, block.rows, block.columns})) *
               sizeof(float) +
           Corrector::memory_bytes(block) +
           FilteredBackprojector::memory_bytes(context, geometry, 0, block.frames);
}

StackShape StreamingReconstructor::shape() const noexcept { return state_->volume_shape; }

const ScanCoverage& StreamingReconstructor::coverage() const noexcept {
    return state_->fbp.coverage();
}

std::size_t StreamingReconstructor::missing_views() const noexcept { return state_->missing; }

void StreamingReconstructor::push(std::size_t view, std::span<const float> frame) {
    State& state = *state_;
    state.require_intact();
    require(view < state.pushed.size(), "streaming: there is no view {} in a scan of {}", view,
            state.pushed.size());
    require(!state.pushed[view], "streaming: view {} has come before; restart() begins a new scan",
            view);
    require_size("streaming: a frame", frame.size(), state.frame_size());
    std::ranges::copy(frame, &state.frames[state.waiting.size() * frame.size()]);
    state.waiting.push_back(view);
    state.pushed[view] = true;
    if (--state.missing == 0 || state.waiting.size() == state.block.frames) {
        state.add_waiting_frames();
    }
}

std::vector<float> StreamingReconstructor::preview(std::size_t slice) {
    const auto [depth, height, width] = state_->volume_shape;
    require(slice < depth, "streaming: there is no slice {} in a volume of {}", slice, depth);
    state_->add_waiting_frames();
    return state_->context.download(
        state_->volume.view().subview(slice * height * width, height * width));
}

View<const float> StreamingReconstructor::volume() const {
    state_->require_intact();
    require(state_->missing == 0, "streaming: {} views have not come, the first of which is {}",
            state_->missing,
            std::find(state_->pushed.begin(), state_->pushed.end(), false) -
                state_->pushed.begin());
    return state_->volume;
}

void StreamingReconstructor::restart() {
    State& state = *state_;
    state.context.zero(state.volume.view());
    state.pushed.assign(state.pushed.size(), false);
    state.missing = state.pushed.size();
    state.waiting.clear();
    state.failure.reset();
}

} // namespace reconcl::ct
