// Quadratic phases that are a function of x times one of y, kept as a row of phasors followed by
// a column of them.

#include "angular_spectrum/pixels.cl"

DEVICE complexv chirp_at(GLOBAL const float2* chirp, int width, Pixels at) {
    return times_complex(load_pixels(chirp, pixels_at(at.x, 0, width, 1)), chirp[width + at.y]);
}
