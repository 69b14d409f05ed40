// The GPU's schedule. A team of one work-item for each coil takes a voxel, and keeps its matrix in
// local memory, so that iterating touches no global memory and needs few registers. Neighbouring
// work-items have the same coil and neighbouring voxels, which keeps their stores together.

#include "calibration/eigenmaps.cl"

// A team's arrays are interleaved with those of the others in its group.
typedef struct {
    int teams;
    int team;
    int coils;
    int coil; // Past the last coil for work-items that only keep the barriers company.
} Member;

DEVICE complexv element(LOCAL_POINTER const float2* values, int index, Member member) {
    return lanes_of(values[index * member.teams + member.team]);
}

DEVICE void share(complexv value, LOCAL_POINTER float2* vector) {
    local_barrier();
    vector[local_id(0)] = make_float2(value.re, value.im);
    local_barrier();
}

DEVICE complexv inner_product(LOCAL_POINTER const float2* a, LOCAL_POINTER const float2* b,
                              Member member) {
    complexv sum = zero_lanes();
    for (int coil = 0; coil < member.coils; ++coil) {
        sum = add_conjugate_product(sum, element(a, coil, member), element(b, coil, member));
    }
    return sum;
}

DEVICE complexv row_product(LOCAL_POINTER const float2* matrix, LOCAL_POINTER const float2* vector,
                            Member member) {
    const int row = min(member.coil, member.coils - 1);
    complexv sum = zero_lanes();
    for (int column = 0; column < member.coils; ++column) {
        complexv value = element(matrix, pairs_before(max(row, column)) + min(row, column), member);
        value.im = column > row ? -value.im : value.im;
        sum = add_product(sum, value, element(vector, column, member));
    }
    return sum;
}

DEVICE void fill_matrix(LOCAL_POINTER float2* matrix, GLOBAL const float2* terms,
                        GLOBAL const float2* phases, Lines lines, Member member) {
    const int pairs = pairs_before(lines.coils);
    const int first = member.coil < lines.coils ? member.coil : pairs;
    for (int pair = first; pair < pairs; pair += lines.coils) {
        complexv sum = zero_lanes();
        for (int lag = 0; lag < lines.lags; ++lag) {
            sum = add_product(sum, lanes_of(terms[lag * pairs + pair]),
                              lanes_of(phases[lag * lines.width]));
        }
        matrix[pair * member.teams + member.team] = make_float2(sum.re, sum.im);
    }
}

KERNEL GROUP_SIZE(GROUP, 1, 1) void solve_teams(GLOBAL const float2* RESTRICT terms,
                                                GLOBAL const float2* RESTRICT phases,
                                                GLOBAL const float2* RESTRICT starts,
                                                GLOBAL float2* RESTRICT maps, Lines lines,
                                                int teams) {
    LOCAL float2 matrix[MATRIX_ROOM];
    LOCAL float2 vectors[MOST_SETS * GROUP];
    const Member member = {teams, local_id(0) % teams, lines.coils, local_id(0) / teams};
    const int x = group_id(0) * teams + member.team;
    const index_t line = group_id(1);
    fill_matrix(matrix, terms + line * lines.lags * pairs_before(lines.coils),
                phases + min(x, lines.width - 1), lines, member);

    for (int set = 0; set < lines.sets; ++set) {
        LOCAL_POINTER float2* vector = vectors + set * GROUP;
        const int row = set * lines.coils + min(member.coil, lines.coils - 1);
        complexv own = lanes_of(starts[row]);
        float eigenvalue = 0.0f;
        share(own, vector);
        for (int iteration = 0; iteration < ITERATIONS; ++iteration) {
            own = row_product(matrix, vector, member);
            share(own, vector);
            for (int earlier = 0; earlier < set; ++earlier) {
                LOCAL_POINTER const float2* unit = vectors + earlier * GROUP;
                own = add_product(own, scaled_lanes(-1.0f, inner_product(unit, vector, member)),
                                  lanes_of(unit[local_id(0)]));
            }
            share(own, vector);
            eigenvalue = sqrt(inner_product(vector, vector, member).re);
            own = scaled_lanes(inverse_norm(eigenvalue), own);
            share(own, vector);
        }
        if (member.coil < lines.coils && x < lines.width) {
            store_at(eigenvalue >= lines.crop ? own : zero_lanes(), maps,
                     row * lines.stride + line * lines.width + x, 1);
        }
    }
}
