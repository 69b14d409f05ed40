// All that the pipeline knows of a direct method.
#pragma once

#include <reconcl/ct/reconstruct.hpp>

#include <memory>

namespace reconcl::ct {

/// The most slices and views of one step.
struct SlabSize {
    std::size_t slices = 0;
    std::size_t views = 0;
};

/// A method's arrays and kernels on one device.
class SlabPlan {
public:
    virtual ~SlabPlan() = default;

    /// `projections` holds `rows` of `views`, and the rows include rows_for(slices). A slab's
    /// batches come in rising order: the first replaces what `slab` holds, and the others add.
    virtual void run(View<const float> projections, Range views, Range rows, View<float> slab,
                     Range slices) = 0;
};

/// A method for one job. The threads of several devices share it.
class SlabMethod {
public:
    virtual ~SlabMethod() = default;

    /// Whether a slab may get its views in batches, and not only all at once.
    [[nodiscard]] virtual bool takes_batches() const = 0;

    /// The slabs of a job of `slices` have a multiple of so many, where memory allows.
    [[nodiscard]] virtual std::size_t slab_multiple(std::size_t slices) const = 0;

    /// A bound on the device memory of a plan.
    [[nodiscard]] virtual std::uint64_t memory_bytes(const Context& context,
                                                     SlabSize size) const = 0;

    [[nodiscard]] virtual std::unique_ptr<SlabPlan> plan(const Context& context,
                                                         SlabSize size) const = 0;
};

/// `options.method` is not iterative, and `geometry` has its defaults filled in.
[[nodiscard]] std::unique_ptr<SlabMethod> make_slab_method(const Geometry& geometry,
                                                           const ReconstructOptions& options);

} // namespace reconcl::ct
