// Complex numbers as float2: x is the real part.

DEVICE float2 conjugate(float2 a) { return make_float2(a.x, -a.y); }

DEVICE float2 complex_product(float2 a, float2 b) {
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

DEVICE float squared_magnitude(float2 a) { return a.x * a.x + a.y * a.y; }
