#include "contenders.h"

int linclass_label(const struct Model* model, const float* row) {
  const linclass_matrix x = linclass_dense(LINCLASS_FLOAT32, row, 1, model->features);
  int64_t label = 0;
  return linclass_predict(model->scorer, &x, &label, 1, NULL) == LINCLASS_OK ? (int)label : -1;
}
