/* What an application calls. It is a file of its own so that it can be measured alone. */
#include "model.h"

int entry(const FEATURE* features, int* index) {
#ifdef QUANTIZED
  model_input x[model_N_FEATURES];
  const int status = model_quantize(features, x);
  return status == model_OK ? model_predict(x, index) : status;
#else
  return model_predict(features, index);
#endif
}
