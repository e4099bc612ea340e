/* Calls one function of model.h on each row of stdin, and writes its status and output to stdout.
 * Usage: driver FUNCTION FLOAT_MODE. FEATURE is the type of an integer export's features. */
#include <fenv.h>
#include <stdio.h>
#include <string.h>

#include "model.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#ifdef FEATURE
typedef FEATURE feature;
#else
typedef model_input feature;
#endif

static void flush_to_zero(void) {
#if defined(__SSE__)
  _mm_setcsr(_mm_getcsr() | 0x8040u);
#elif defined(__aarch64__)
  uint64_t control;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  __asm__ volatile("msr fpcr, %0" : : "r"(control | 1u << 24));
#endif
}

static int set_float_mode(const char* mode) {
  volatile float tiny = FLT_MIN;
  if (!strcmp(mode, "upward")) return fesetround(FE_UPWARD);
  if (!strcmp(mode, "toward-zero")) return fesetround(FE_TOWARDZERO);
  if (strcmp(mode, "flush") != 0) return strcmp(mode, "default");
  flush_to_zero();
  tiny = tiny / 2;
  return tiny > 0;
}

/* Slots that the function leaves alone keep this value. */
enum { UNTOUCHED = -7 };

static int call(const char* function, const feature* features, double* output) {
  int index[model_N_CLASSES], status = -1;
#ifdef FEATURE
  model_input x[model_N_FEATURES];
  model_score values[model_N_CLASSES];
  const int quantized = model_quantize(features, x);
#else
  const model_input* x = features;
  model_input values[model_N_CLASSES];
  const int quantized = model_OK;
#endif
  const int predict = !strcmp(function, "predict");
  for (int c = 0; c < model_N_CLASSES; ++c) {
    index[c] = UNTOUCHED;
    values[c] = UNTOUCHED;
  }
  if (quantized != model_OK) {
    status = quantized;
  } else if (predict) {
    status = model_predict(x, index);
  } else if (!strcmp(function, "scores")) {
    status = model_scores(x, values);
  }
#ifndef FEATURE
  if (!strcmp(function, "distance")) status = model_distance(x, values);
#endif
#ifdef HAS_LINK
  if (!strcmp(function, "predict_proba")) status = model_predict_proba(x, values);
#endif
  for (int c = 0; c < model_N_CLASSES; ++c) {
    output[c] = predict ? (double)index[c] : (double)values[c];
  }
  return status;
}

int main(int argc, char** argv) {
  feature features[model_N_FEATURES];
  double record[1 + model_N_CLASSES];
  if (argc != 3 || set_float_mode(argv[2]) != 0) return 2;
  while (fread(features, sizeof features, 1, stdin) == 1) {
    record[0] = call(argv[1], features, record + 1);
    if (fwrite(record, sizeof record, 1, stdout) != 1) return 3;
  }
  return 0;
}
