#include "runtime/opencl/compute.hpp"

#define VKFFT_BACKEND 3
#include "runtime/vkfft_plan.hpp"

namespace reconcl::detail::opencl {
namespace {

class ClFft final : public AxisFft {
public:
    ClFft(const compute::command_queue& queue, AxisLayout layout)
        : queue_(queue), device_(queue.get_device().id()), context_(queue.get_context().get()),
          platform_(queue.get_device().get_info<cl_platform_id>(CL_DEVICE_PLATFORM)),
          plan_(configuration(), layout) {}

    void run(View<Complex> data, Direction direction) override {
        VkFFTLaunchParams launch{};
        launch.commandQueue = &queue_.get();
        plan_.run(launch, memory_of(data.bytes()).get(), data.bytes().offset, direction);
    }

    [[nodiscard]] std::size_t memory_bytes() const override { return plan_.memory_bytes(); }

private:
    VkFFTConfiguration configuration() {
        VkFFTConfiguration fields{};
        fields.platform = &platform_;
        fields.device = &device_;
        fields.context = &context_;
        fields.specifyOffsetsAtLaunch = 1;
        return fields;
    }

    compute::command_queue queue_;
    cl_device_id device_;
    cl_context context_;
    cl_platform_id platform_;
    VkfftPlan plan_;
};

} // namespace

std::unique_ptr<AxisFft> plan_vkfft(const compute::command_queue& queue, AxisLayout layout) {
    return std::make_unique<ClFft>(queue, layout);
}

} // namespace reconcl::detail::opencl
