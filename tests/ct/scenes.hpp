// Scans of known objects, and measurements on their slices.
#pragma once

#include "support/support.hpp"

#include <reconcl/ct/phantom.hpp>
#include <reconcl/ct/reconstruct.hpp>

namespace reconcl::test {

inline ct::Geometry half_turn(std::size_t columns, std::size_t views, std::size_t rows = 1) {
    return {.detector = {.columns = columns, .rows = rows},
            .angles = ct::even_angles(0, 180, views)};
}

inline ct::Ellipsoid cylinder(double attenuation, double radius, double x = 0, double y = 0) {
    return {attenuation, {x, y, 0}, {radius, radius, 1e9 * radius}};
}

/// Two overlapping shapes that no mirror or turn maps onto themselves.
inline ct::Phantom lopsided(double radius) {
    return {{1 / radius, {0.1 * radius, 0, 0}, {0.8 * radius, 0.5 * radius, 9 * radius}, 25},
            cylinder(2 / radius, 0.15 * radius, -0.3 * radius, 0.4 * radius)};
}

/// A Gaussian of height one, whose projections are smooth enough to sample without aliasing.
inline std::vector<float> project_blob(const ct::Geometry& geometry, double x, double y,
                                       double sigma) {
    const ct::Detector& detector = geometry.detector;
    std::vector<float> projections;
    for (const ct::ViewVectors& view : ct::view_vectors(geometry)) {
        for (std::size_t column = 0; column < detector.columns; ++column) {
            const auto [pixel, heading] =
                ct::ray_to_pixel(geometry, view, double(column), double(detector.rows - 1) / 2);
            const double distance =
                ((pixel[0] - x) * heading[1] - (pixel[1] - y) * heading[0]) / sigma;
            projections.push_back(float(2.5066282746 * sigma * std::exp(-distance * distance / 2)));
        }
    }
    return projections;
}

/// Random projections that are zero at both edges, where the reference does not continue them.
inline std::vector<float> random_projections(const ct::Geometry& geometry, unsigned seed = 1) {
    const auto [views, rows, columns] = geometry.projection_shape();
    auto projections = random_reals(views * rows * columns, seed);
    for (std::size_t line = 0; line < views * rows; ++line) {
        projections[line * columns] = projections[line * columns + columns - 1] = 0;
    }
    return projections;
}

/// Adds Gaussian noise, and an offset as from a drifting beam.
inline std::vector<float> with_noise(std::vector<float> projections, float noise) {
    const auto draws = random_reals(projections.size(), 3);
    for (std::size_t i = 0; i < projections.size(); ++i) {
        projections[i] += noise * (draws[i] + 2);
    }
    return projections;
}

inline std::vector<float> scan_and_reconstruct(const ct::Phantom& phantom,
                                               const ct::Geometry& geometry,
                                               const ct::ReconstructOptions& options = {}) {
    return ct::reconstruct(context(), ct::project_exactly(phantom, geometry), geometry, options);
}

/// A plan keeps to its stated memory, repeats bit for bit and allocates nothing when it runs. Gives
/// its volume for random_projections().
inline std::vector<float> expect_a_well_behaved_plan(const ct::Geometry& geometry) {
    const auto [width, height, depth] = ct::with_defaults(geometry).volume.size;
    const auto projections = context().upload(random_projections(geometry));
    auto volume = context().allocate<float>(width * height * depth);
    const auto before = context().statistics();
    ct::FilteredBackprojector plan(context(), geometry);
    const auto planned = context().statistics();
    EXPECT_LE(planned.bytes_in_use - before.bytes_in_use,
              ct::FilteredBackprojector::memory_bytes(context(), geometry, 0));

    plan.run(projections, volume);
    auto first = context().download(volume);
    plan.run(projections, volume);
    EXPECT_EQ(context().download(volume), first);
    EXPECT_EQ(context().statistics().allocations, planned.allocations);
    return first;
}

/// Calls visit(x, y, value) for each pixel of the first slice.
template <class Visit>
void for_each_pixel(const std::vector<float>& image, const ct::Geometry& geometry, Visit visit) {
    const auto [size, voxel] = ct::with_defaults(geometry).volume;
    for (std::size_t j = 0; j < size[1]; ++j) {
        for (std::size_t i = 0; i < size[0]; ++i) {
            visit((double(i) - double(size[0] - 1) / 2) * voxel[0],
                  (double(j) - double(size[1] - 1) / 2) * voxel[1], double(image[j * size[0] + i]));
        }
    }
}

/// The mean of the first slice between two distances from the axis.
inline double ring_mean(const std::vector<float>& image, const ct::Geometry& geometry, double inner,
                        double outer) {
    double sum = 0;
    double count = 0;
    for_each_pixel(image, geometry, [&](double x, double y, double value) {
        if (std::hypot(x, y) >= inner && std::hypot(x, y) < outer) {
            sum += value;
            ++count;
        }
    });
    return sum / count;
}

/// The centre of mass, as x + i y, of the pixels within `radius` of a point.
inline std::complex<double> centroid(const std::vector<float>& image, const ct::Geometry& geometry,
                                     std::complex<double> near, double radius) {
    std::complex<double> moment;
    double mass = 0;
    for_each_pixel(image, geometry, [&](double x, double y, double value) {
        if (std::abs(std::complex(x, y) - near) < radius) {
            moment += value * std::complex(x, y);
            mass += value;
        }
    });
    return moment / mass;
}

} // namespace reconcl::test
