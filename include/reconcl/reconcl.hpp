// The whole C++ interface of reconcl::reconcl. File formats are in <reconcl/io.hpp>.
#pragma once

#include <reconcl/context.hpp>
#include <reconcl/ct/center.hpp>
#include <reconcl/ct/correction.hpp>
#include <reconcl/ct/phantom.hpp>
#include <reconcl/ct/reconstruct.hpp>
#include <reconcl/diagnostics.hpp>
#include <reconcl/error.hpp>
#include <reconcl/fft.hpp>
#include <reconcl/mri/trajectory.hpp>
#include <reconcl/mri/transform.hpp>
#include <reconcl/operators/nufft.hpp>
#include <reconcl/operators/wavelet.hpp>
#include <reconcl/progress.hpp>
#include <reconcl/solvers/wavelet_threshold.hpp>
#include <reconcl/stack.hpp>
#include <reconcl/version.hpp>
