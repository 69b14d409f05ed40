#pragma once

#include "reference/dft.hpp"

#include <reconcl/holo/optics.hpp>

namespace reconcl::reference {

/// The bare product of the spectrum with the transfer function.
Signal angular_spectrum(const Signal& field, const Shape& shape, const holo::Optics& optics,
                        double distance, bool paraxial = false);

/// The first Rayleigh-Sommerfeld integral as a sum over pixels, at the point (x, y) in metres from
/// pixel 0. The distance is positive.
std::complex<double> rayleigh_sommerfeld(const Signal& field, const Shape& shape,
                                         const holo::Optics& optics, double distance, double x,
                                         double y);

} // namespace reconcl::reference
