// A program with its own OpenCL queue and buffers has ReconCL reconstruct in them, with no copy.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <reconcl/interop/opencl.hpp>
#include <reconcl/reconcl.hpp>

#include <cmath>
#include <iostream>

namespace ct = reconcl::ct;
namespace opencl = reconcl::opencl;

int main() try {
    constexpr std::size_t width = 128;
    const ct::Geometry geometry{.detector = {.columns = width},
                                .angles = ct::even_angles(0, 180, 200)};
    const ct::Phantom head = ct::head_phantom(60);
    const std::vector<float> scan = ct::project_exactly(head, geometry);
    std::vector<float> slice(width * width);
    const std::size_t scan_bytes = scan.size() * sizeof(float);
    const std::size_t slice_bytes = slice.size() * sizeof(float);

    // What the program has anyway. Adopting a handle that could not be made is an error.
    cl_device_id device = opencl::handles(reconcl::Context("opencl")).device;
    cl_context own = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(own, device, 0, nullptr);
    cl_mem input = clCreateBuffer(own, CL_MEM_READ_ONLY, scan_bytes, nullptr, nullptr);
    cl_mem output = clCreateBuffer(own, CL_MEM_READ_WRITE, slice_bytes, nullptr, nullptr);

    const reconcl::Context context = opencl::adopt_queue(queue);
    const auto projections = opencl::adopt_buffer<const float>(context, input, scan.size());
    const auto volume = opencl::adopt_buffer<float>(context, output, slice.size());
    ct::FilteredBackprojector fbp(context, geometry);

    // The three steps keep their order in the queue, and only the last one waits.
    clEnqueueWriteBuffer(queue, input, CL_FALSE, 0, scan_bytes, scan.data(), 0, nullptr, nullptr);
    fbp.run(projections, volume);
    clEnqueueReadBuffer(queue, output, CL_TRUE, 0, slice_bytes, slice.data(), 0, nullptr, nullptr);

    // ReconCL holds references of its own.
    clReleaseMemObject(input);
    clReleaseMemObject(output);
    clReleaseCommandQueue(queue);
    clReleaseContext(own);

    const double middle = slice[width / 2 * width + width / 2];
    const double truth = ct::attenuation_at(head, {0, 0, 0});
    std::cout << "the middle voxel is " << middle << ", and the head has " << truth << " there\n";
    return std::abs(middle - truth) < 0.01 ? 0 : 1;
} catch (const reconcl::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
