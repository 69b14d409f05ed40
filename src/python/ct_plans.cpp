#include "python/ct_inputs.hpp"

#include <reconcl/ct/projector.hpp>
#include <reconcl/ct/reconstructor.hpp>

namespace reconcl::python {

void bind_ct_plans(nb::module_& module) {
    module.def("ct_projector", [](const Handle& context, const nb::kwargs& given) {
        const Options options(given);
        const ct::Geometry geometry = given_geometry(options);
        ct::ProjectorOptions settings{.slices = options.range("slices")};
        options.take("views", settings.views);
        return make_handle(context, false, [&](Call& call) -> OperatorPtr<float> {
            return std::make_shared<ct::Projector>(call.context(), geometry, settings);
        });
    });
    module.def("ct_plan", [](const Handle& context, const nb::kwargs& given) {
        const Options options(given);
        const ct::Geometry geometry = ct::with_defaults(given_geometry(options));
        const ct::ReconstructOptions settings = ct_options(options);
        Handle plan = make_handle(context, false, [&](Call& call) {
            return std::make_shared<ct::Reconstructor>(call.context(), geometry, settings.method,
                                                       settings.fbp, settings.iterative);
        });
        return nb::make_tuple(std::move(plan), as_shape(geometry.projection_shape()),
                              as_shape(ct::output_shape(geometry, settings)));
    });
    module.def("ct_run", [](const Handle& plan, const Operand& projections, const Operand& volume,
                            const nb::kwargs& given) {
        const nb::handle progress = Options(given).progress();
        run(plan, [&](Call& call) {
            call.get<ct::Reconstructor>(plan)->run(call.view<const float>(projections),
                                                   call.view<float>(volume),
                                                   call.progress(progress));
        });
    });
}

} // namespace reconcl::python
