// Sharing with a host program's OpenCL code. tests/cuda has the same for CUDA.
#define CL_TARGET_OPENCL_VERSION 120
#include "capi/c_support.hpp"

#include <reconcl/fft.hpp>
#include <reconcl/interop/opencl.hpp>
#include <reconcl/operators/wavelet.hpp>

#include <CL/cl.h>

#include <array>
#include <thread>

namespace reconcl::test {
namespace {

using Floats = std::vector<float>;

class OpenclHost : public ::testing::Test {
protected:
    void TearDown() override {
        clFinish(queue);
        std::ranges::for_each(buffers, clReleaseMemObject);
        clReleaseCommandQueue(queue);
        clReleaseContext(own);
    }

    cl_mem create(std::size_t floats, cl_mem_flags flags = CL_MEM_READ_WRITE) {
        return buffers.emplace_back(clCreateBuffer(own, flags, 4 * floats, nullptr, nullptr));
    }

    void write(cl_mem buffer, const Floats& values, cl_event after = nullptr) const {
        clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4 * values.size(), values.data(),
                             after != nullptr ? 1 : 0, after != nullptr ? &after : nullptr,
                             nullptr);
    }

    [[nodiscard]] static Floats read(cl_command_queue on, cl_mem buffer, std::size_t first,
                                     std::size_t count) {
        Floats values(count);
        clEnqueueReadBuffer(on, buffer, CL_TRUE, 4 * first, 4 * count, values.data(), 0, nullptr,
                            nullptr);
        return values;
    }

    [[nodiscard]] std::array<cl_uint, 3> references(cl_mem buffer) const {
        std::array<cl_uint, 3> counts{};
        clGetContextInfo(own, CL_CONTEXT_REFERENCE_COUNT, 4, &counts[0], nullptr);
        clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, 4, &counts[1], nullptr);
        clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, 4, &counts[2], nullptr);
        return counts;
    }

    cl_device_id device = opencl::handles(Context("opencl")).device;
    cl_context own = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(own, device, 0, nullptr);
    std::vector<cl_mem> buffers;
};

TEST_F(OpenclHost, GetsItsWorkDoneInOrderWithNoCopyAndNoWait) {
    const Floats x = random_reals(12 * 8, 1);
    cl_mem input = create(x.size(), CL_MEM_READ_ONLY);
    cl_mem output = create(3 + x.size());
    const Context shared = opencl::adopt_queue(queue);
    Wavelet<float> wavelet(shared, {12, 8});
    const ContextStatistics before = shared.statistics();

    // Nothing can run until the gate opens, so a call that waited would hang.
    cl_event gate = clCreateUserEvent(own, nullptr);
    write(input, x, gate);
    wavelet.forward(opencl::adopt_buffer<const float>(shared, input, x.size()),
                    opencl::adopt_buffer<float>(shared, output, x.size(), 3));
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    const Floats y = read(queue, output, 3, x.size());
    EXPECT_EQ(shared.statistics().allocations, before.allocations);
    EXPECT_EQ(shared.statistics().bytes_uploaded, before.bytes_uploaded);

    auto expected = shared.allocate<float>(x.size());
    wavelet.forward(shared.upload(x), expected);
    EXPECT_EQ(y, shared.download(expected));
}

TEST_F(OpenclHost, GetsEveryReferenceBack) {
    cl_mem buffer = create(2 * 12);
    std::ignore = read(queue, buffer, 0, 1); // PoCL's buffers hold the queue that last used them.
    const auto before = references(buffer);
    for (const Profile profile : {Profile::cpu, Profile::gpu}) { // The second plans with VkFFT.
        const Context shared = opencl::adopt_queue(queue, {.profile = profile});
        const auto numbers = opencl::adopt_buffer<Complex>(shared, buffer, 12);
        EXPECT_GT(references(buffer)[1], before[1]);
        EXPECT_GT(references(buffer)[2], before[2]);
        shared.upload(std::vector<Complex>(12, 1), numbers);
        Fft(shared, {12}).forward(numbers);
        EXPECT_NEAR(read(queue, buffer, 0, 1)[0], 12, 1e-5);
    }
    // A driver lets go of finished commands in its own time.
    for (int i = 0; i < 500 && references(buffer) != before; ++i) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    EXPECT_EQ(references(buffer), before);
}

TEST_F(OpenclHost, IsToldWhatCannotBeAdopted) {
    const Context shared = opencl::adopt_queue(queue);
    const auto refuses = [&](std::string_view words, cl_mem buffer, std::size_t count,
                             std::size_t first = 0) {
        return fails_with(ErrorCode::invalid_argument, words, [&] {
            std::ignore = opencl::adopt_buffer<float>(shared, buffer, count, first);
        });
    };
    const Context other("opencl");
    const auto foreign = other.allocate<float>(4);
    EXPECT_TRUE(refuses("another OpenCL context", opencl::location(other, foreign).buffer, 4));
    EXPECT_TRUE(refuses("null", nullptr, 4));
    EXPECT_TRUE(refuses("too small", create(4), 5));
    EXPECT_TRUE(refuses("too small", create(4), 2, -1));
    EXPECT_TRUE(refuses("READ_ONLY", create(4, CL_MEM_READ_ONLY), 4));
    EXPECT_TRUE(refuses("WRITE_ONLY", create(4, CL_MEM_WRITE_ONLY), 4));
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "another",
                           [&] { std::ignore = opencl::location(shared, foreign); }));

    cl_command_queue unordered =
        clCreateCommandQueue(own, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
    if (unordered != nullptr) { // Not every driver has them.
        EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "out of order",
                               [&] { std::ignore = opencl::adopt_queue(unordered); }));
        clReleaseCommandQueue(unordered);
    }
}

TEST_F(OpenclHost, HasItsSubBuffersSeenAsPartsOfTheirParent) {
    const Context shared = opencl::adopt_queue(queue);
    cl_mem whole = create(4096);
    const cl_buffer_region region{4096, 4096};
    cl_mem part = buffers.emplace_back(
        clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
    const auto adopted = opencl::adopt_buffer<float>(shared, part, 2, 1);
    shared.upload(Floats{5, 6}, adopted);
    EXPECT_EQ(read(queue, whole, 1025, 2), (Floats{5, 6}));
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "overlap", [&] {
        shared.copy(opencl::adopt_buffer<float>(shared, whole, 2, 1024), adopted);
    }));
}

TEST_F(OpenclHost, CanUseTheLibrarysQueueAndArrays) {
    const Context ours("opencl");
    const auto array = ours.upload(Floats{1, 2, 3});
    const auto [buffer, offset] = opencl::location(ours, array.view().subview(1, 2));
    EXPECT_EQ(read(opencl::handles(ours).queue, buffer, offset / 4, 2), (Floats{2, 3}));
}

TEST_F(OpenclHost, SharesThroughTheCInterface) {
    Handle c;
    Handle plan;
    Handle source;
    Handle destination;
    const Floats x = random_reals(volume_length, 2);
    cl_mem input = create(volume_length, CL_MEM_READ_ONLY);
    cl_mem output = create(1 + scan_length);
    ASSERT_TRUE(ok(reconcl_opencl_adopt_queue(queue, nullptr, c.put())));
    ASSERT_TRUE(ok(
        reconcl_opencl_adopt_buffer(c, input, 0, volume_length, RECONCL_READ_ONLY, source.put())));
    ASSERT_TRUE(ok(reconcl_opencl_adopt_buffer(c, output, 1, scan_length, RECONCL_READ_WRITE,
                                               destination.put())));
    ASSERT_TRUE(ok(reconcl_ct_create_projector(c, small_scan, plan.put())));
    write(input, x);
    ASSERT_TRUE(ok(reconcl_plan_enqueue(plan, RECONCL_FORWARD, source, destination)));
    EXPECT_EQ(read(queue, output, 1, scan_length), run(plan, x));
    EXPECT_TRUE(
        refused("READ_ONLY", reconcl_plan_enqueue(plan, RECONCL_ADJOINT, destination, source)));

    const uint64_t length = 4;
    const auto complex = sized<reconcl_wavelet_options>({.is_complex = 1});
    Handle even;
    Handle odd;
    ASSERT_TRUE(ok(reconcl_wavelet_create(c, &length, 1, "db2", &complex, plan.put())));
    ASSERT_TRUE(ok(reconcl_array_create(c, 8, even.put())));
    ASSERT_TRUE(ok(reconcl_opencl_adopt_buffer(c, output, 1, 8, RECONCL_READ_WRITE, odd.put())));
    EXPECT_TRUE(refused("multiple of 8", reconcl_plan_enqueue(plan, RECONCL_FORWARD, even, odd)));

    void* found = nullptr;
    uint64_t offset = 0;
    ASSERT_TRUE(ok(reconcl_opencl_queue(c, &found)));
    EXPECT_EQ(found, queue);
    ASSERT_TRUE(ok(reconcl_opencl_buffer(destination, &found, &offset)));
    EXPECT_EQ(found, output);
    EXPECT_EQ(offset, 4);
}

} // namespace
} // namespace reconcl::test
