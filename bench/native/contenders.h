/* Ways to label one row. Each is compiled apart, so that none is inlined into the timing loop. */
#ifndef LINCLASS_BENCH_CONTENDERS_H
#define LINCLASS_BENCH_CONTENDERS_H

#include <linclass/linclass.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The shape for which the Eigen peers with fixed sizes are compiled. */
enum { kFixedFeatures = 64, kFixedClasses = 10 };

struct Model {
  int features;
  int classes;
  const float* weights;    /* Class by class. Each array is aligned to a cache line. */
  const float* transposed; /* Feature by feature. */
  const float* bias;
  float* scores; /* Room for one row's. */
  linclass_scorer* scorer;
};

int linclass_label(const struct Model* model, const float* row);
int loop_label(const struct Model* model, const float* row);
int fast_math_loop_label(const struct Model* model, const float* row);
int eigen_row_major_label(const struct Model* model, const float* row);
int eigen_column_major_label(const struct Model* model, const float* row);
int eigen_fixed_label(const struct Model* model, const float* row);

#ifdef __cplusplus
}
#endif

#endif
