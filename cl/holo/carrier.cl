// Looking for the sideband in a hologram's spectrum. Each work-item sums up one line, and the host
// compares the lines.

#include "core/complex.cl"

// The offset from the nearest alias of zero, for frequencies in cycles per pixel.
DEVICE float2 aliased(float2 frequency) {
    return make_float2(frequency.x - rint(frequency.x), frequency.y - rint(frequency.y));
}

// For one column's bins within `radius` of `center`: (the best score, its row, the sum of the
// powers, their number). The score is the power, and if `weighted` that times the squared room
// between the bin and the zero order or its own mirror image, whichever is less.
KERNEL void survey_columns(GLOBAL const float2* spectrum, int width, int height, float2 center,
                           float radius, int weighted, GLOBAL float4* surveys) {
    const int x = global_id(0);
    if (x >= width) {
        return;
    }
    const float scale = 1.0f / ((float)width * (float)height);
    float4 survey = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int y = 0; y < height; ++y) {
        const float2 frequency = make_float2((float)x / (float)width, (float)y / (float)height);
        if (squared_magnitude(aliased(frequency - center)) > radius * radius) {
            continue;
        }
        const float power = squared_magnitude(scale * spectrum[(index_t)y * width + x]);
        const float room = fmin(squared_magnitude(aliased(frequency)),
                                squared_magnitude(aliased(2.0f * frequency)));
        const float score = weighted ? power * room : power;
        if (score > survey.x) {
            survey.x = score;
            survey.y = (float)y;
        }
        survey.z += power;
        survey.w += 1.0f;
    }
    surveys[x] = survey;
}

// The Fourier sum across the image at one frequency, given as its phasors, for each place along it.
KERNEL void project_fringes(GLOBAL const float2* image, GLOBAL const float2* mean, int places,
                            int place_stride, int terms, int term_stride,
                            GLOBAL const float2* phasors, GLOBAL float2* profile) {
    const int place = global_id(0);
    if (place >= places) {
        return;
    }
    float2 sum = make_float2(0.0f, 0.0f);
    for (int term = 0; term < terms; ++term) {
        sum += (image[place * place_stride + term * term_stride].x - mean->x) * phasors[term];
    }
    profile[place] = sum;
}
