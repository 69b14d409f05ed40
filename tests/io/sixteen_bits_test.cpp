#include "io/files.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace reconcl::test {
namespace {

const Shape shape{5, 7, 9};

io::Quantization write_in_slabs(const Path& path, std::span<const float> samples,
                                std::optional<io::ValueRange> range = {}) {
    const auto writer = io::create_array(path, {.shape = shape,
                                                .voxel = {{0.5, 0.25, 2}},
                                                .unit = io::LengthUnit::millimetre,
                                                .range = range,
                                                .sixteen_bits = true});
    writer->write({0, 2}, samples.first(126));
    writer->write({2, 5}, samples.subspan(126));
    writer->commit();
    return writer->quantization().value();
}

TEST(SixteenBits, EveryFormatReadsBackWithinHalfAStepAtAnyScale) {
    const ScratchFolder folder;
    std::mt19937 random(1);
    for (const char* name : {"a.tif", "b/", "c.h5", "d.nii", "e.nii.gz"}) {
        for (const float scale : {1e-20F, 1.0F, 1e20F}) {
            std::vector<float> samples(element_count(shape));
            std::ranges::generate(
                samples, [&] { return scale * std::normal_distribution<float>(1, 2)(random); });
            const auto [range, clipped] = write_in_slabs(folder / name, samples);
            EXPECT_EQ(clipped, 0);
            EXPECT_EQ(range.low, std::ranges::min(samples));
            EXPECT_EQ(range.high, std::ranges::max(samples));

            const auto array = io::open_array(folder / name);
            EXPECT_FALSE(array->holds_integers()) << name;
            EXPECT_EQ(array->info().unit, io::LengthUnit::millimetre) << name;
            EXPECT_EQ(array->info().voxel, (std::array{0.5, 0.25, 2.0})) << name;
            MemoryReader exact(samples, as_stack(shape));
            const auto within = static_cast<float>(0.51 * (range.high - range.low) / 65535);
            EXPECT_THAT(
                part(*array, {1, 4}, {2, 6}),
                ::testing::Pointwise(::testing::FloatNear(within), part(exact, {1, 4}, {2, 6})))
                << name;
        }
    }
}

TEST(SixteenBits, ConstantValuesAreKeptAndOthersThatDoNotFitAreCounted) {
    const ScratchFolder folder;
    std::vector<float> samples(element_count(shape), -3.5F);
    samples[0] = NAN;
    samples[200] = INFINITY;
    EXPECT_EQ(write_in_slabs(folder / "a.tif", samples).clipped, 2);
    EXPECT_EQ(io::open_array(folder / "a.tif")->read_real()[1], -3.5F);
    EXPECT_EQ(write_in_slabs(folder / "a.tif", ramp(shape), {{10, 300}}).clipped, 10 + 14);
    const auto read = io::open_array(folder / "a.tif")->read_real();
    EXPECT_EQ(read.front(), 10);
    EXPECT_EQ(read.back(), 300);
}

TEST(SixteenBits, AnUnfinishedOutputLeavesNothing) {
    const ScratchFolder folder;
    io::create_array(folder / "a.h5", {.shape = shape, .sixteen_bits = true})
        ->write({0, 1}, ramp({7, 9}));
    EXPECT_THAT(folder.names(), ::testing::IsEmpty());
}

TEST(Nifti, AHeaderThatClaimsTooMuchIsRefused) {
    const ScratchFolder folder;
    io::write_array(folder / "a.nii", shape, ramp(shape));
    EXPECT_TRUE(is_ramp(*io::open_array(folder / "a.nii"), shape));
    std::filesystem::resize_file(folder / "a.nii", 1000);
    EXPECT_TRUE(is_refused(folder / "a.nii", "cut short"));
    EXPECT_TRUE(is_refused(put(folder / "a.nii", std::string(400, 'x')), "not a NIfTI-1"));
}

} // namespace
} // namespace reconcl::test
