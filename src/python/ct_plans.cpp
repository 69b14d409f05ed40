#include "python/ct_inputs.hpp"

#include <reconcl/ct/fourier.hpp>
#include <reconcl/ct/projector.hpp>

namespace reconcl::python {
namespace {

/// Any method's plan, from line integrals to a volume.
using CtPlan = std::function<void(View<const float>, View<float>, const Progress&)>;

template <class Direct>
CtPlan plan_direct(const Context& context, const ct::Geometry& geometry,
                   const ct::FbpOptions& settings) {
    return [plan = std::make_shared<Direct>(context, geometry, settings)](
               View<const float> data, View<float> volume, const Progress& /*progress*/) {
        plan->run(data, volume);
    };
}

CtPlan plan_ct(const Context& context, const ct::Geometry& geometry,
               const ct::ReconstructOptions& settings) {
    const auto iterative =
        ct::with_defaults(settings.iterative, settings.method, geometry.view_count());
    if (is_iterative(settings.method)) {
        return [plan = std::make_shared<ct::IterativeReconstructor>(context, geometry,
                                                                    settings.method, iterative)](
                   View<const float> data, View<float> volume, const Progress& progress) {
            plan->run(data, volume, progress);
        };
    }
    return settings.method == ct::Method::fourier
               ? plan_direct<ct::FourierReconstructor>(context, geometry, settings.fbp)
               : plan_direct<ct::FilteredBackprojector>(context, geometry, settings.fbp);
}

} // namespace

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
            return std::make_shared<CtPlan>(plan_ct(call.context(), geometry, settings));
        });
        return nb::make_tuple(std::move(plan), as_shape(geometry.projection_shape()),
                              as_shape(ct::output_shape(geometry, settings)));
    });
    module.def("ct_run", [](const Handle& plan, const Operand& projections, const Operand& volume,
                            const nb::kwargs& given) {
        const nb::handle progress = Options(given).progress();
        run(plan, [&](Call& call) {
            (*call.get<CtPlan>(plan))(call.view<const float>(projections), call.view<float>(volume),
                                      call.progress(progress));
        });
    });
}

} // namespace reconcl::python
