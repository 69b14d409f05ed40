// CT from C: a camera's 16-bit counts of a rod go in, and its attenuation comes out.
#include <reconcl/reconcl.h>

#include <math.h>
#include <stdio.h>

enum { COLUMNS = 128, VIEWS = 180, WHITE = 50000 };

static uint16_t counts[VIEWS * COLUMNS];
static float slice[COLUMNS * COLUMNS];

// The rod stands on the axis. It is 20 mm across and attenuates by 0.05 per mm.
static void scan(void) {
    for (int i = 0; i < VIEWS * COLUMNS; ++i) {
        const double offset = (i % COLUMNS - (COLUMNS - 1) / 2.0) * 0.25;
        const double chord = 2 * sqrt(fmax(100 - offset * offset, 0));
        counts[i] = (uint16_t)lround(WHITE * exp(-0.05 * chord));
    }
}

int main(void) {
    scan();

    const char* geometry = "{\"detector\": {\"size\": [128, 1], \"pitch\": [0.25, 0.25]},"
                           " \"angles\": {\"step\": 1, \"count\": 180}}";
    const reconcl_ct_options options = {
        .struct_size = sizeof options, .filter = RECONCL_FILTER_HANN, .white = WHITE};

    reconcl_context context = 0;
    reconcl_status status = reconcl_context_create(NULL, NULL, &context);
    if (status == RECONCL_OK) {
        status = reconcl_ct_reconstruct(context, geometry, &options, RECONCL_UINT16, counts,
                                        VIEWS * COLUMNS, NULL, 0, NULL, 0, // No flats or darks.
                                        slice, COLUMNS * COLUMNS, NULL);
    }
    reconcl_destroy(context);
    if (status != RECONCL_OK) {
        fprintf(stderr, "%s\n", reconcl_last_error());
        return 1;
    }

    const double middle = slice[COLUMNS / 2 * COLUMNS + COLUMNS / 2];
    printf("the rod attenuates by %.4f per mm\n", middle);
    return fabs(middle - 0.05) < 0.0005 ? 0 : 1;
}
