#pragma once

#include <reconcl/export.hpp>
#include <reconcl/stack.hpp>

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace reconcl::io {

enum class SampleKind { integer, real, complex };

/// Where a volume lies in the patient's frame (left, posterior, superior), in millimetres.
struct Placement {
    std::array<double, 3> origin{};              ///< The centre of the first voxel.
    std::array<std::array<double, 3>, 3> axes{}; ///< Unit vectors along x, y and z.
};

struct ArrayInfo {
    Shape shape; ///< In C order.
    SampleKind kind = SampleKind::real;
    std::optional<std::array<double, 3>> voxel; ///< x, y, z, where it is known.
    std::optional<Placement> placement;         ///< Only NIfTI files keep it.
};

/// An array in a file, read in parts and converted to float32 or complex64. As a stack, its last
/// two axes are the rows and columns and all others the frames.
class RECONCL_IO_API ArrayReader : public StackReader {
public:
    [[nodiscard]] virtual const ArrayInfo& info() const = 0;

    [[nodiscard]] StackShape stack_shape() const final;
    [[nodiscard]] bool holds_integers() const final { return info().kind == SampleKind::integer; }

    /// The whole array. An imaginary part that is not zero is an error, here and in read().
    [[nodiscard]] std::vector<float> read_real();
    /// The whole array. Real samples get a zero imaginary part.
    [[nodiscard]] std::vector<Complex> read_complex();

protected:
    friend class PairReader;

    /// Like read_block(), for an array of complex samples.
    virtual void read_complex_block(Range frames, Range rows, std::span<Complex> block) = 0;
};

/// An array on its way to a file, which appears at commit() or not at all. Complex frames are
/// passed to write() as pairs of floats.
class RECONCL_IO_API ArrayWriter : public StackWriter {
public:
    /// Puts the finished file in place. It is an error if a frame is missing.
    virtual void commit() = 0;
};

/// The extension, in any letter case, chooses the format. A folder is a stack of its images.
[[nodiscard]] RECONCL_IO_API std::unique_ptr<ArrayReader>
open_array(const std::filesystem::path& path);
[[nodiscard]] RECONCL_IO_API std::unique_ptr<ArrayWriter>
create_array(const std::filesystem::path& path, const ArrayInfo& info);

RECONCL_IO_API void write_array(const std::filesystem::path& path, const Shape& shape,
                                std::span<const float> samples);
RECONCL_IO_API void write_array(const std::filesystem::path& path, const Shape& shape,
                                std::span<const Complex> samples);

} // namespace reconcl::io
