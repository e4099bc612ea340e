// The table of kernels for whichever instruction set was included before this.
#pragma once

#include "kernels/quick_label.hpp"
#include "kernels/reduce.hpp"
#include "kernels/streamed.hpp"
#include "kernels/word_weights.hpp"

namespace linclass {
namespace {

template <class T>
constexpr Kernels<T> kKernelsFor{
    {kLanes<T>, kTileVectors, kSizeOf<T>},
    read_biases<T>,
    copy_rows<T>,
    prepare_operand<T>,
    measure_norms<T>,
    prepare_screen<T>,
    prepare_words<T>,
    choose_quick_label<T>,
    measure_separations<T>,
    score<T>,
    score_streamed<T>,
    argmax<T>,
    sign<T>,
    label_by_bound<T>,
};

constexpr ForBothTypes<Kernels> kKernels{kKernelsFor<float>, kKernelsFor<double>};

}  // namespace
}  // namespace linclass
