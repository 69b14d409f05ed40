#include <reconcl/io.hpp>
#include <reconcl/reconcl.hpp>

#include <iostream>

int main() {
    const reconcl::Context context;
    auto data = context.upload(std::vector<reconcl::Complex>{1, 2, 3, 4});
    reconcl::Fft(context, {4}).forward(data);
    const float sum = context.download(data).front().real();

    // Makes the linker find the file formats' own libraries.
    reconcl::io::create_array("sum.h5", {{1}, reconcl::io::SampleKind::real})
        ->write({0, 1}, {&sum, 1});

    std::cout << "ReconCL " << reconcl::version() << ": 1 + 2 + 3 + 4 = " << sum << '\n';
    return std::abs(sum - 10) < 1e-5F ? 0 : 1;
}
