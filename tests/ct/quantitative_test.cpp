// Known objects must come back with their true values and places, however they were scanned.
#include "ct/scenes.hpp"

#include <algorithm>
#include <numbers>
#include <random>

namespace reconcl::test {
namespace {

ct::ScanCoverage coverage_of(const ct::Geometry& geometry) {
    return ct::FilteredBackprojector(context(), geometry).coverage();
}

TEST(Quantitative, ABlobLiesWithinAFiftiethOfAPixelAtOddAndEvenSizes) {
    for (const std::size_t columns : {63, 64}) {
        for (const std::size_t pixels : {57, 58}) {
            ct::Geometry geometry = half_turn(columns, 90);
            geometry.volume.size = {pixels, pixels + 1};
            const auto image =
                ct::reconstruct(context(), project_blob(geometry, 11.3, -7.6, 2), geometry);
            EXPECT_LT(
                std::abs(centroid(image, geometry, {11.3, -7.6}, 10) - std::complex(11.3, -7.6)),
                0.02);
        }
    }
}

TEST(Quantitative, AShiftOfAThousandthOfAPixelIsResolved) {
    const ct::Geometry geometry = half_turn(64, 90);
    const auto place = [&](double x) {
        const auto image = ct::reconstruct(context(), project_blob(geometry, x, 3, 2), geometry);
        return centroid(image, geometry, {9, 3}, 12).real();
    };
    EXPECT_NEAR(1024 * (place(9 + 1.0 / 1024) - place(9)), 1, 0.03);
}

TEST(Quantitative, ACylinderKeepsItsValueAcrossPitchVoxelAndViews) {
    for (const double pitch : {0.013, 1.0, 7.0}) {
        for (const double voxel : {0.85, 1.0}) {
            for (const std::size_t views : {60, 301}) {
                ct::Geometry geometry = half_turn(128, views);
                geometry.detector.pitch = {pitch, pitch};
                geometry.volume.voxel = {voxel * pitch, voxel * pitch};
                const auto image =
                    scan_and_reconstruct({cylinder(0.02, 45 * pitch, 3 * pitch)}, geometry);
                EXPECT_NEAR(ring_mean(image, geometry, 0, 35 * pitch), 0.02, 0.02 * 0.005);
            }
        }
    }
}

TEST(Quantitative, OneSceneAtThreeLengthScales) {
    const auto image_at = [](double unit) {
        ct::Geometry geometry = half_turn(64, 90);
        geometry.detector.pitch = {unit, unit};
        auto image = scan_and_reconstruct(lopsided(30 * unit), geometry);
        std::ranges::for_each(image, [&](float& value) { value *= float(unit); });
        return image;
    };
    EXPECT_LT(relative_error(image_at(1e-7), image_at(1)), 1e-5);
    EXPECT_LT(relative_error(image_at(1e6), image_at(1)), 1e-5);
}

TEST(Quantitative, AirIsZeroAndMassIsKeptAroundAPowerOfTwo) {
    for (const std::size_t columns : {1023, 1024, 1025}) {
        const ct::Geometry geometry = half_turn(columns, 48);
        const auto image = scan_and_reconstruct({cylinder(1, 400)}, geometry);
        EXPECT_NEAR(ring_mean(image, geometry, 0, 380), 1, 5e-4);
        EXPECT_NEAR(ring_mean(image, geometry, 430, 505), 0, 5e-4);
        EXPECT_NEAR(ring_mean(image, geometry, 0, 500), 0.64, 5e-4);
        EXPECT_EQ(ring_mean(image, geometry, 513, 999), 0);
    }
}

TEST(Quantitative, AnObjectAtOrBeyondTheDetectorsEdgeHasNoBrightRim) {
    const ct::Geometry geometry = half_turn(128, 120);
    for (const auto& [radius, tolerance] : {std::pair{63.9, 0.005}, {70, 0.01}, {90, 0.04}}) {
        const auto image = scan_and_reconstruct({cylinder(1, radius)}, geometry);
        EXPECT_NEAR(ring_mean(image, geometry, 0, 20), 1, tolerance) << radius;
        EXPECT_NEAR(ring_mean(image, geometry, 50, 58), 1, 2 * tolerance) << radius;
    }
}

TEST(Quantitative, UnevenAndRepeatedAnglesMatchTheEvenScan) {
    const auto image_from = [](std::vector<double> angles) {
        const ct::Geometry geometry{.detector = {.columns = 64}, .angles = std::move(angles)};
        return ct::reconstruct(context(), project_blob(geometry, 9, -5, 2.5), geometry);
    };
    const auto even = ct::even_angles(0, 180, 180);
    std::map<std::string, std::vector<double>> scans{{"clustered", ct::even_angles(20.01, 50, 300)},
                                                     {"shuffled", even},
                                                     {"reversed", ct::even_angles(90, -90, 180)},
                                                     {"361 degrees", ct::even_angles(0, 362, 362)},
                                                     {"270 degrees", ct::even_angles(0, 270, 301)},
                                                     {"dropped frames", even}};
    scans["clustered"].insert(scans["clustered"].end(), even.begin(), even.end());
    std::ranges::shuffle(scans["shuffled"], std::mt19937(1));
    std::erase_if(scans["dropped frames"], [](double angle) { return angle == 40 || angle == 77; });
    for (int view = 0; view < 250; ++view) {
        scans["golden"].push_back(view * 180 / std::numbers::phi);
    }
    const auto expected = image_from(even);
    for (const auto& [name, angles] : scans) {
        EXPECT_LT(relative_error(image_from(angles), expected), 0.01) << name;
    }
}

TEST(Quantitative, TheProfileIsFlatForAnyArcOffsetAndDirection) {
    for (const double arc : {180, 250, 360, -360, 400}) {
        for (const double center : {63.5, 60.2, 20.3, 110.0}) {
            const ct::Geometry geometry{.detector = {.columns = 128, .center_column = center},
                                        .angles = ct::even_angles(15, 15 + arc, 401),
                                        .volume = {.size = {221, 221}}};
            const double near_edge = std::min(center, 127 - center);
            const bool widened = std::abs(arc) >= 360 && center != 63.5;
            const double radius = 0.9 * (widened ? 127 - near_edge : near_edge);
            EXPECT_EQ(coverage_of(geometry).offset_detector, widened);

            const auto image = scan_and_reconstruct({cylinder(1, radius)}, geometry);
            for (int inner = 0; inner + 6 < radius; inner += 2) {
                EXPECT_NEAR(ring_mean(image, geometry, inner, inner + 2), 1, 0.01)
                    << arc << " degrees, center " << center << ", radius " << inner;
            }
        }
    }
}

TEST(Quantitative, AShortArcIsFiniteAndReported) {
    ct::Geometry geometry = half_turn(64, 120);
    EXPECT_EQ(coverage_of(geometry).missing_degrees, 0);
    EXPECT_EQ(coverage_of(half_turn(64, 7)).missing_degrees, 0);

    geometry.angles = ct::even_angles(-60, 60, 120);
    EXPECT_NEAR(coverage_of(geometry).missing_degrees, 60, 1e-6);
    // Each degree adds the same to the middle of a cylinder.
    const auto image = scan_and_reconstruct({cylinder(1, 25)}, geometry);
    EXPECT_NEAR(ring_mean(image, geometry, 0, 10), 120.0 / 180, 0.01);
    EXPECT_TRUE(std::isfinite(ring_mean(image, geometry, 0, 99)));

    geometry.angles = {30};
    EXPECT_NEAR(coverage_of(geometry).missing_degrees, 179, 1e-6);
}

} // namespace
} // namespace reconcl::test
