#pragma once

#include <reconcl/ct/geometry.hpp>

#include <span>
#include <vector>

namespace reconcl::reference {

/// Joseph's projection as a list of weights, one ray at a time.
class JosephMatrix {
public:
    explicit JosephMatrix(const ct::Geometry& geometry);

    [[nodiscard]] std::vector<double> forward(std::span<const double> volume) const;
    [[nodiscard]] std::vector<double> transpose(std::span<const double> projections) const;

private:
    struct Entry {
        std::size_t pixel;
        std::size_t voxel;
        double weight;
    };

    void add_ray(const ct::Volume& volume, const ct::Ray& ray);

    std::vector<Entry> entries_;
    std::size_t pixels_ = 0;
    std::size_t voxels_ = 0;
};

} // namespace reconcl::reference
