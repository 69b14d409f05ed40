#include "mri/virtual_coils.hpp"

#include "runtime/fail.hpp"

namespace reconcl::mri {

VirtualCoils::VirtualCoils(const Context& context, std::span<const Complex> noise,
                           std::size_t coils, std::size_t kept)
    : context_(context), coils_(coils), kept_(kept) {
    require(kept > 0 && kept <= coils, "{} coils cannot be compressed to {}", coils, kept);
    if (!noise.empty() && coils > 1) {
        whitener_.emplace(context, whitening_matrix(context, noise, coils));
    }
}

View<Complex> VirtualCoils::room_in(Array<Complex>& array, std::size_t size) const {
    if (array.size() < size) {
        array = context_.allocate<Complex>(size);
    }
    return array.view().first(size);
}

View<const Complex> VirtualCoils::upload_whitened(std::span<const Complex> data) {
    const View<Complex> raw = room_in(raw_, data.size());
    context_.upload(data, raw);
    if (!whitener_) {
        return raw;
    }
    const View<Complex> white = room_in(white_, data.size());
    whitener_->run(raw, white);
    return white;
}

void VirtualCoils::fit(std::span<const Complex> reference) {
    if (kept_ < coils_) {
        compression_ =
            compression_matrix(context_, upload_whitened(reference), coils_, {.coils = kept_});
        compressor_.emplace(context_, compression_);
    }
}

void VirtualCoils::upload(std::span<const Complex> data, View<Complex> mixed) {
    if (compressor_) {
        compressor_->run(upload_whitened(data), mixed);
    } else if (whitener_) {
        context_.upload(data, room_in(raw_, data.size()));
        whitener_->run(room_in(raw_, data.size()), mixed);
    } else {
        context_.upload(data, mixed);
    }
}

void VirtualCoils::download_expanded(View<const Complex> mixed, std::span<Complex> data) {
    CoilMatrix adjoint{.outputs = coils_, .inputs = kept_};
    for (std::size_t coil = 0; coil < coils_; ++coil) {
        for (std::size_t row = 0; row < kept_; ++row) {
            adjoint.values.push_back(std::conj(compression_.values.at(row * coils_ + coil)));
        }
    }
    const View<Complex> expanded = room_in(raw_, data.size());
    CoilMixer(context_, adjoint).run(mixed, expanded);
    context_.download(expanded, data);
}

} // namespace reconcl::mri
