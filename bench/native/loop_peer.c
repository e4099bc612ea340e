#include "contenders.h"

int loop_label(const struct Model* model, const float* row) {
  int best = 0;
  float best_score = 0;
  for (int c = 0; c < model->classes; ++c) {
    const float* weights = model->weights + (ptrdiff_t)c * model->features;
    float score = model->bias[c];
    for (int d = 0; d < model->features; ++d) score += weights[d] * row[d];
    if (c == 0 || score > best_score) {
      best = c;
      best_score = score;
    }
  }
  return best;
}
