#include "io/files.hpp"

#include <fmt/core.h>
#include <png.h>
#include <sys/resource.h>

#include <csignal>

namespace reconcl::test {
namespace {

using namespace std::string_literals;
using Names = std::vector<std::string>;

const Shape shape{4, 5, 19};

class EachFormat : public ::testing::TestWithParam<const char*> {
protected:
    ScratchFolder folder;
    Path path = folder / GetParam();
};
INSTANTIATE_TEST_SUITE_P(Files, EachFormat,
                         ::testing::Values("a.npy", "a.cfl", "a.TIF", "a.h5", "slices", "v1.0/"));

TEST_P(EachFormat, RealAndComplexSamplesComeBack) {
    io::write_array(path, shape, ramp(shape));
    EXPECT_TRUE(is_ramp(*io::open_array(path), shape));

    const auto samples = random_complexes(element_count(shape), 1);
    io::write_array(path, shape, samples);
    EXPECT_EQ(io::open_array(path)->read_complex(), samples);
    EXPECT_TRUE(fails_with(ErrorCode::invalid_input, "complex",
                           [&] { static_cast<void>(io::open_array(path)->read_real()); }));
}

TEST_P(EachFormat, AnUnfinishedOutputLeavesNothing) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "1 of 4 frames", [&] {
        const auto writer = io::create_array(path, {shape});
        writer->write({0, 1}, ramp({5, 19}));
        writer->commit();
    }));
    EXPECT_EQ(folder.names(), Names());
}

TEST_P(EachFormat, AFullDiskKeepsTheEarlierOutput) {
    io::write_array(path, shape, ramp(shape));
    const Names before = folder.names();
    const Shape large{2, 100, 100};
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, SIG_IGN);
    for (const rlim_t bytes : {0, 100, 20'000, 40'010}) {
        const rlimit small{bytes, usual.rlim_max};
        setrlimit(RLIMIT_FSIZE, &small);
        const auto result = fails_with(ErrorCode::write_failure, "too large",
                                       [&] { io::write_array(path, large, ramp(large)); });
        setrlimit(RLIMIT_FSIZE, &usual);
        EXPECT_TRUE(result) << bytes;
        EXPECT_EQ(folder.names(), before);
        EXPECT_TRUE(is_ramp(*io::open_array(path), shape));
    }
}

TEST_P(EachFormat, MissingAndCutFilesAreRefusedSilently) {
    EXPECT_TRUE(is_refused(path, "No such file"));
    io::write_array(path, shape, ramp(shape));
    const Path file = is_directory(path) ? path / "slice_00002.tif" : path;
    ::testing::internal::CaptureStderr();
    for (const std::size_t size : {file_size(file) / 2, std::size_t{5}, std::size_t{0}}) {
        resize_file(file, size);
        EXPECT_TRUE(is_refused(path, file.filename().string())) << size;
    }
    EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST(Files, VoxelSizesAreKept) {
    const ScratchFolder folder;
    const std::array voxel{0.5, 0.25, 3.0};
    for (const char* name : {"a.tif", "a.h5", "a"}) {
        const auto writer = io::create_array(folder / name, {shape, io::SampleKind::real, voxel});
        writer->write({0, 4}, ramp(shape));
        writer->commit();
        EXPECT_EQ(io::open_array(folder / name)->info().voxel, voxel) << name;
    }
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, ".npy",
                           [&] { io::write_array(folder / "a.xyz", shape, ramp(shape)); }));
}

TEST(Files, OverwritingIsForeseen) {
    const ScratchFolder folder;
    io::write_array(folder / "a.cfl", shape, ramp(shape));
    io::write_array(folder / "scan", shape, ramp(shape));
    create_symlink(folder / "a.cfl", folder / "soft.npy");
    create_hard_link(folder / "scan/slice_00001.tif", folder / "hard.tif");
    const auto clash = [&](const char* output, const char* input) {
        return io::would_overwrite(folder / output, folder / input);
    };
    EXPECT_TRUE(clash("soft.npy", "a.hdr"));
    EXPECT_TRUE(clash("hard.tif", "scan"));
    EXPECT_TRUE(clash("scan/../new.npy", "new.npy"));
    EXPECT_TRUE(clash("scan/new.tif", "scan/"));
    EXPECT_TRUE(clash("scan/", "scan/slice_00001.tif"));
    EXPECT_FALSE(clash("scan/preview.png", "scan"));
    EXPECT_FALSE(clash("a.npy", "a.cfl"));
}

Path put_npy(const ScratchFolder& folder, std::string_view type, std::string_view sizes,
             const std::string& data, std::string_view fortran = "False") {
    const std::string header = fmt::format(
        "{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type, fortran, sizes);
    return put(folder / "a.npy",
               "\x93NUMPY\2\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header + data);
}

TEST(NumPy, ReadsEachTypeAndOrder) {
    const ScratchFolder folder;
    const std::vector<std::tuple<const char*, std::string, float>> cases{
        {"|b1", "\1", 1},
        {"|i1", "\xff", -1},
        {"<u2", "\1\xff", 65281},
        {">i2", "\xff\1", -255},
        {">u4", "\0\0\1\2"s, 258},
        {"<i8", std::string(8, '\xff'), -1},
        {"<f2", "\0\xc1"s, -2.5F},
        {"<f2", "\1\0"s, 0x1p-24F},
        {">f2", "\x7c\0"s, INFINITY},
        {">f8", "\x3f\xf8\0\0\0\0\0\0"s, 1.5F},
        {">c8", "\x3f\xc0\0\0\0\0\0\0"s, 1.5F}};
    for (const auto& [type, bytes, value] : cases) {
        EXPECT_EQ(io::open_array(put_npy(folder, type, "1,", bytes))->read_real(),
                  std::vector{value})
            << type;
    }
    std::string transposed;
    for (int i = 0; i < 2 * 2 * 3 * 19; ++i) {
        transposed += static_cast<char>(((i % 2 * 2 + i / 2 % 2) * 3 + i / 4 % 3) * 19 + i / 12);
    }
    EXPECT_TRUE(is_ramp(*io::open_array(put_npy(folder, "|u1", "2, 2, 3, 19", transposed, "True")),
                        {2, 2, 3, 19}));
    EXPECT_TRUE(is_refused(put_npy(folder, "<U3", "1, 1", "abc"), "'<U3'"));
    EXPECT_TRUE(is_refused(put_npy(folder, "<f4", "99999, 99999, 99999", "a"), "cut short"));
}

TEST(Bart, SizesAreReversedAndOnlyTrailingOnesGo) {
    const ScratchFolder folder;
    put(folder / "a.cfl", std::string(6 * sizeof(Complex), '\0'));
    put(folder / "a.hdr", "# Dimensions\r\n1 3 1 2 1 1 \r\n# Command\r\nones\r\n");
    EXPECT_EQ(io::open_array(folder / "a.cfl")->info().shape, (Shape{2, 1, 3, 1}));
    put(folder / "a.hdr", "# Dimensions\n2 2\n");
    EXPECT_TRUE(is_refused(folder / "a.cfl", "only 32"));
}

TEST(Scans, ASinogramAndItsFlatsGetOneRow) {
    const ScratchFolder folder;
    io::write_array(folder / "a.npy", {6, 7}, ramp({6, 7}));
    const io::Scan scan = io::open_scan(folder / "a.npy");
    EXPECT_TRUE(scan.is_sinogram);
    EXPECT_TRUE(is_ramp(*scan.projections, {6, 1, 7}));
    EXPECT_TRUE(is_ramp(*io::open_calibration(folder / "a.npy", io::Calibration::flats, {9, 1, 7}),
                        {6, 1, 7}));
    EXPECT_TRUE(fails_with(ErrorCode::invalid_input, "6 x 7", [&] {
        static_cast<void>(
            io::open_calibration(folder / "a.npy", io::Calibration::flats, {9, 2, 7}));
    }));
}

TEST(Angles, ListsAreReadAsPeopleSaveThem) {
    const ScratchFolder folder;
    for (const std::string& text :
         {"0\n0.5\n1"s, "\xef\xbb\xbf# scan\r\nangle\r\n0\r\n\r\n+0.5 # note\r\n1e0\r\n"s,
          "0, 0.5, 1\n"s, "0\n0,5\n1\n"s, "1,0\n2,0.5\n3,1\n"s, "0;0,0\n1;0,5\n2;1,0\n"s,
          "angle,time\n0,7\n0.5,8\n1,9\n"s, "\xff\xfe\x30\0 \0.\0\x35\0 \0\x31\0"s}) {
        EXPECT_EQ(io::read_angles(put(folder / "a.txt", text)), (std::vector{0.0, 0.5, 1.0}))
            << text;
    }
    for (const auto& [text, words] : {std::pair{"0,0\n1,2\n2,4\n", "line 1"},
                                      {"0\n\n1O\n", "line 3"},
                                      {"0\nnan\n", "line 2"},
                                      {"0 0.1\n1 0.1\n", "which is the angle"},
                                      {"index,angle\n0,\n1,\n", "no angle"},
                                      {"angle\n", "no angles"}}) {
        EXPECT_TRUE(fails_with(ErrorCode::invalid_input, words, [&, bytes = text] {
            static_cast<void>(io::read_angles(put(folder / "a.txt", bytes)));
        }));
    }
}

TEST(Preview, TheWindowIgnoresOutliersAndTheBorder) {
    std::vector<float> image = ramp({10, 100});
    for (float& value : image) {
        value = value < 100 ? 0 : value + 1e4F;
    }
    image[200] = 1e30F;
    image[201] = NAN;
    const std::string bytes = io::encode_preview(image, 10, 100);
    png_image png{.version = PNG_IMAGE_VERSION};
    ASSERT_TRUE(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()));
    ASSERT_EQ(png.width, 100U);
    std::vector<unsigned char> grey(PNG_IMAGE_SIZE(png));
    ASSERT_TRUE(png_image_finish_read(&png, nullptr, grey.data(), 0, nullptr));
    EXPECT_EQ(grey[0] + grey[201], 0);
    EXPECT_NEAR(grey[100], 51, 2);
    EXPECT_NEAR(grey[550], 153, 2);
    EXPECT_EQ(grey[999], 255);
}

} // namespace
} // namespace reconcl::test
