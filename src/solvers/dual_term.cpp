#include <reconcl/solvers/dual_term.hpp>

#include "runtime/planning.hpp"
#include "solvers/iterate.hpp"

#include <reconcl/solvers/power_iteration.hpp>

namespace reconcl {

template <class T>
ComposedTerm<T>::ComposedTerm(OperatorPtr<T> op, std::shared_ptr<ProximalMap<T>> penalty,
                              double squared_norm)
    : op_(detail::present("composed term", std::move(op))), penalty_(std::move(penalty)),
      squared_norm_(squared_norm), algebra_(op_->context()) {
    require(penalty_ != nullptr, "composed term: the penalty is missing");
    detail::require_matching("composed term", op_->name(), op_->range(), penalty_->name(),
                             penalty_->shape());
    require(std::isfinite(squared_norm) && squared_norm >= 0,
            "composed term: the squared norm must be finite and not negative");
    if (squared_norm == 0) {
        squared_norm_ = PowerIteration<T>::bound(op_);
    }
    const Context& context = op_->context();
    dual_ = context.allocate<T>(element_count(op_->range()));
    work_ = context.allocate<T>(std::max(dual_.size(), element_count(op_->domain())));
    context.zero(dual_.view());
}

template <class T> std::size_t ComposedTerm<T>::memory_bytes() const {
    return bytes_of(dual_, work_) + algebra_.memory_bytes() + op_->memory_bytes() +
           penalty_->memory_bytes();
}

template <class T> void ComposedTerm<T>::reset() {
    op_->context().zero(dual_.view());
    penalty_->reset();
}

// Moreau's identity: with v = p / step + K x, the new p is step (v - prox of f / step at v).
template <class T> void ComposedTerm<T>::ascend(View<const T> x, double step) {
    const View<T> v = work_.view().first(dual_.size());
    const auto forth = static_cast<float>(step);
    const auto back = static_cast<float>(1 / step);
    op_->forward(x, v);
    algebra_.combine(dual_, {{back, dual_}, {1, v}});
    op_->context().copy(dual_, v);
    penalty_->apply(v, back);
    algebra_.combine(dual_, {{forth, dual_}, {-forth, v}});
}

template <class T> void ComposedTerm<T>::descend(View<T> x, double step) {
    const View<T> pull = work_.view().first(element_count(shape()));
    op_->adjoint(dual_, pull);
    algebra_.combine(x, {{1, x}, {static_cast<float>(-step), pull}});
}

template class ComposedTerm<float>;
template class ComposedTerm<Complex>;

} // namespace reconcl
