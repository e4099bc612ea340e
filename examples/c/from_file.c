/* Loads a model that Python's model.export_flat wrote, and labels one row.
 *
 *   from_file MODEL.lcm FEATURE...
 */
#include <linclass/linclass.h>
#include <stdio.h>
#include <stdlib.h>

static int parse(char** words, int count, double* row) {
  for (int i = 0; i < count; ++i) {
    char* end = NULL;
    row[i] = strtod(words[i], &end);
    if (end == words[i] || *end != '\0') return 0;
  }
  return 1;
}

int main(int count, char** arguments) {
  const int features = count - 2;
  double* row = features > 0 ? malloc(sizeof *row * (size_t)features) : NULL;
  if (row == NULL || !parse(arguments + 2, features, row)) {
    (void)fprintf(stderr, "usage: from_file MODEL.lcm NUMBER...\n");
    free(row);
    return EXIT_FAILURE;
  }

  /* With this option, double input suits a model of either float type. */
  const linclass_scorer_options options = {.float64 = 1};
  const linclass_matrix x = linclass_dense(LINCLASS_FLOAT64, row, 1, features);
  linclass_error error;
  linclass_model* model = NULL;
  linclass_scorer* scorer = NULL;
  int64_t index = 0;
  const int failed = linclass_model_load(arguments[1], &model, &error) ||
                     linclass_scorer_create(model, &options, &scorer, &error) ||
                     linclass_predict(scorer, &x, &index, 1, &error);
  if (failed) {
    (void)fprintf(stderr, "%s\n", error.message);
  } else {
    puts(linclass_model_label(model, index, NULL));
  }
  linclass_scorer_free(scorer);
  linclass_model_free(model);
  free(row);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
