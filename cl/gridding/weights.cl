// The element-wise steps of the density compensation and of the point-spread function.

// The samples whose adjoint transform is the point-spread function.
KERNEL void square_weights(GLOBAL const float* weights, int weighted, int count,
                           GLOBAL float2* samples) {
    const int i = global_id(0);
    if (i < count) {
        samples[i] = make_float2(weighted ? weights[i] * weights[i] : 1.0f, 0.0f);
    }
}

KERNEL void keep_real_parts(GLOBAL const float2* values, int count, GLOBAL float* parts) {
    const int i = global_id(0);
    if (i < count) {
        parts[i] = values[i].x;
    }
}

// One step of Pipe and Menon. A point's own weight is part of its density, which is thus positive.
KERNEL void divide_by_density(GLOBAL const float2* densities, int count, GLOBAL float2* weights) {
    const int i = global_id(0);
    if (i < count) {
        weights[i].x /= densities[i].x;
    }
}

KERNEL void finish_weights(GLOBAL const float2* weights, int count, float scale, float power,
                           GLOBAL float* result) {
    const int i = global_id(0);
    if (i < count) {
        result[i] = pow(scale * weights[i].x, power);
    }
}
