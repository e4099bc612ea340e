/* Builds a classifier from arrays, and labels dense and sparse rows. */
#include <linclass/linclass.h>
#include <stdio.h>
#include <stdlib.h>

enum { kFeatures = 2, kClasses = 3, kRows = 2 };

static linclass_status classify(linclass_scorer* scorer, linclass_error* error) {
  const float values[kRows][kFeatures] = {{2, 1}, {-3, 0}};
  const linclass_matrix x = linclass_dense(LINCLASS_FLOAT32, values, kRows, kFeatures);
  int64_t classes[kRows];
  float probabilities[kRows * kClasses];
  if (linclass_predict(scorer, &x, classes, kRows, error) ||
      linclass_probabilities(scorer, &x, linclass_floats(probabilities, (size_t)kRows * kClasses),
                             error)) {
    return error->status;
  }
  for (int64_t row = 0; row < kRows; ++row) {
    printf("row %d: class %d, with probability %.2f\n", (int)row, (int)classes[row],
           probabilities[row * kClasses + classes[row]]);
  }

  /* One sparse row, in which feature 1 is 4 and the others are 0. */
  const float stored[] = {4};
  const int32_t indices[] = {1};
  const int32_t offsets[] = {0, 1};
  const linclass_matrix sparse =
      linclass_csr(LINCLASS_FLOAT32, stored, 1, kFeatures, LINCLASS_INT32, indices, offsets, 1);
  if (linclass_predict(scorer, &sparse, classes, 1, error)) return error->status;
  printf("sparse row: class %d\n", (int)classes[0]);
  return LINCLASS_OK;
}

int main(void) {
  const float weights[kClasses][kFeatures] = {{1, 0}, {0, 1}, {-1, -1}};
  const float bias[kClasses] = {0, 0, 0.5F};
  const linclass_definition definition = {
      .kind = LINCLASS_MULTICLASS,
      .weights = linclass_dense(LINCLASS_FLOAT32, weights, kClasses, kFeatures),
      .bias = linclass_dense(LINCLASS_FLOAT32, bias, 1, kClasses),
      .link = LINCLASS_SOFTMAX,
  };

  linclass_error error;
  linclass_model* model = NULL;
  linclass_scorer* scorer = NULL;
  const int failed = linclass_model_create(&definition, &model, &error) ||
                     linclass_scorer_create(model, NULL, &scorer, &error) ||
                     classify(scorer, &error);
  if (failed) (void)fprintf(stderr, "%s\n", error.message);
  linclass_scorer_free(scorer);
  linclass_model_free(model);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
