// The C interface runs each modality's own pipeline, so these reach both.
#include "faults/sweep.hpp"

#include <numbers>

namespace reconcl::test {
namespace {

/// Smooth and positive, and different at each place.
std::vector<float> waves(std::size_t length, float mean = 1) {
    std::vector<float> values(length);
    for (std::size_t i = 0; i < length; ++i) {
        values[i] = mean * (1 + 0.3F * std::sin(0.37F * static_cast<float>(i)));
    }
    return values;
}

constexpr const char* cone_scan = R"({"beam": "cone", "source_to_axis": 60,
    "source_to_detector": 90, "detector": {"size": [21, 3]}, "angles": {"step": 12, "count": 30}})";

TEST_P(Faults, InCt) {
    const auto counts = waves(scan_length, 500);
    const auto flat = waves(3 * 21, 1000);
    for (const auto& [geometry, method] : {std::pair{small_scan, RECONCL_CT_FBP},
                                           {cone_scan, RECONCL_CT_FBP},
                                           {small_scan, RECONCL_CT_CGLS}}) {
        SCOPED_TRACE(geometry);
        auto options = sized<reconcl_ct_options>({.method = method});
        options.iterations = method == RECONCL_CT_CGLS ? 2 : 0;
        sweep(volume_length, [&, json = geometry](std::vector<float>& volume) {
            return reconcl_ct_reconstruct(c, json, &options, RECONCL_FLOAT32, counts.data(),
                                          counts.size(), flat.data(), flat.size(), nullptr, 0,
                                          volume.data(), volume.size(), nullptr);
        });
    }
}

// A scanner's frames keep coming, whatever became of the one before.
TEST_P(Faults, InAStreamOfViews) {
    const auto views = waves(scan_length);
    ASSERT_TRUE(
        ok(reconcl_ct_stream_create(c, small_scan, nullptr, nullptr, 0, nullptr, 0, plan.put())));
    constexpr std::size_t frame = 3 * 21;
    sweep(volume_length, [&](std::vector<float>& volume) {
        if (const reconcl_status status = reconcl_ct_stream_restart(plan)) {
            return status;
        }
        for (std::size_t view = 0; view * frame < views.size(); ++view) {
            reconcl_ct_stream_push(plan, view, RECONCL_FLOAT32, &views[view * frame], frame);
        }
        return reconcl_ct_stream_download(plan, volume.data(), volume.size());
    });
}

constexpr std::size_t matrix = 16;
constexpr std::size_t coils = 2;

/// The k-space of a blob, which each coil sees shifted.
std::vector<float> blob_kspace(const std::vector<float>& points) {
    std::vector<float> kspace;
    for (std::size_t coil = 0; coil < coils; ++coil) {
        for (std::size_t i = 0; i < points.size(); i += 3) {
            const float radius = std::hypot(points[i], points[i + 1]);
            const Complex sample =
                std::polar(std::exp(-0.1F * radius * radius), 0.3F * points[i + coil]);
            kspace.insert(kspace.end(), {sample.real(), sample.imag()});
        }
    }
    return kspace;
}

TEST_P(Faults, InMri) {
    for (const bool is_radial : {false, true}) {
        SCOPED_TRACE(is_radial ? "radial" : "Cartesian");
        std::vector<float> points;
        for (int row = 0; row < 16; ++row) {
            for (int along = -8; along < 8; ++along) {
                const auto x = static_cast<float>(along);
                const auto line = static_cast<float>(row);
                const Complex point =
                    is_radial ? x * std::polar(1.0F, line * std::numbers::pi_v<float> / matrix)
                              : Complex(x, line - 8);
                points.insert(points.end(), {point.real(), point.imag(), 0});
            }
        }
        const auto kspace = blob_kspace(points);
        const std::size_t across = is_radial ? matrix : 0;
        const auto sizes = sized<reconcl_mri_sizes>(
            {.x = matrix, .y = matrix, .samples = across, .readouts = across, .coils = coils});
        const auto options = sized<reconcl_mri_options>(
            {.method = is_radial ? RECONCL_MRI_SENSE : RECONCL_MRI_WAVELET, .iterations = 2});
        sweep(2 * matrix * matrix, [&](std::vector<float>& image) {
            return reconcl_mri_reconstruct(c, &sizes, &options, kspace.data(), kspace.size(),
                                           is_radial ? points.data() : nullptr,
                                           is_radial ? points.size() : 0, nullptr, 0, nullptr, 0,
                                           image.data(), image.size(), nullptr);
        });
    }
}

constexpr std::size_t pixels = 24 * 20;
const auto sensor =
    sized<reconcl_holo_sensor>({.columns = 24, .rows = 20, .wavelength = 500e-9, .pitch_x = 5e-6});
constexpr std::array distances{-2e-4, -4e-4};

TEST_P(Faults, InHolography) {
    const auto holograms = waves(2 * pixels);
    const auto options = sized<reconcl_holo_options>({.twin_iterations = 1});
    sweep(4 * 2 * pixels, [&](std::vector<float>& images) {
        return reconcl_holo_reconstruct(c, &sensor, &options, RECONCL_FLOAT32, holograms.data(),
                                        holograms.size(), nullptr, 0, distances.data(),
                                        distances.size(), images.data(), images.size(), nullptr);
    });
}

// The plan keeps a transfer function between runs, which a fault must not leave half made.
TEST_P(Faults, InAPlanThatIsRefocused) {
    const auto hologram = waves(pixels);
    ASSERT_TRUE(ok(reconcl_holo_create_reconstructor(c, &sensor, nullptr, nullptr, 0, distances[0],
                                                     plan.put())));
    std::size_t next = 0;
    std::vector<float> images(2 * 2 * pixels);
    sweep(images.size(), [&](std::vector<float>& result) {
        for (; next < distances.size(); ++next) {
            reconcl_status status = reconcl_holo_set_distance(plan, distances[next]);
            if (status == RECONCL_OK) {
                status = reconcl_plan_run(plan, RECONCL_FORWARD, hologram.data(), pixels,
                                          &images[next * 2 * pixels], 2 * pixels);
            }
            if (status != RECONCL_OK) {
                return status;
            }
        }
        next = 0;
        std::ranges::copy(images, result.begin());
        std::ranges::fill(images, NAN);
        return reconcl_status{RECONCL_OK};
    });
}

INSTANTIATE_TEST_SUITE_P(Devices, Faults, ::testing::Bool(), [](const auto& test) {
    return test.param ? "OwnMemory" : "SharedMemory";
});

} // namespace
} // namespace reconcl::test
