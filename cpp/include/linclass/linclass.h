/* linclass: exact labels from trained linear classifiers. The C interface, for C99 and later.
 *
 * A model is immutable: any number of threads may use one at once. A scorer holds the working
 * memory for calls on one model, and serves one thread at a time. Scoring allocates nothing, and
 * takes no lock unless the scorer was given more than one thread.
 *
 * A function that can fail returns a status and, if `error` is not NULL, fills it on failure. After
 * a failed scoring call the content of its outputs is unspecified, and the scorer is still good.
 */
#ifndef LINCLASS_LINCLASS_H
#define LINCLASS_LINCLASS_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(linclass_EXPORTS)
#define LINCLASS_API __declspec(dllexport)
#elif defined(linclass_EXPORTS)
#define LINCLASS_API __attribute__((visibility("default")))
#else
#define LINCLASS_API
#endif

#ifdef __cplusplus
#define LINCLASS_OF_INT : int /* As in C, an enumeration may hold any int. */
extern "C" {
#else
#define LINCLASS_OF_INT
#endif

/* ---- Errors ---- */

typedef enum linclass_status LINCLASS_OF_INT {
  LINCLASS_OK = 0,
  LINCLASS_INVALID_ARGUMENT = 1, /* A null pointer, a negative size, an unknown constant. */
  LINCLASS_INVALID_MODEL = 2,    /* Parameters that make no classifier. */
  LINCLASS_WRONG_WIDTH = 3,      /* The input has another number of features than the model. */
  LINCLASS_WRONG_TYPE = 4,       /* An input or output does not suit the scorer's float type. */
  LINCLASS_OUTPUT_TOO_SMALL = 5,
  LINCLASS_NOT_FINITE = 6,     /* NaN or infinity in the input. */
  LINCLASS_INVALID_SPARSE = 7, /* An index out of range, or offsets that decrease. */
  LINCLASS_UNSUPPORTED = 8,    /* This model, scorer or CPU has no such result or feature. */
  LINCLASS_CANNOT_READ = 9,    /* The operating system refused the file. */
  LINCLASS_INVALID_FILE = 10,  /* Not a .lcm file, a damaged one, or one of a later format. */
  LINCLASS_OUT_OF_MEMORY = 11,
  LINCLASS_INTERNAL_ERROR = 12
} linclass_status;

typedef struct linclass_error {
  linclass_status status;
  int64_t row;       /* The lowest row at fault, of the input or the parameters; or -1. */
  char message[256]; /* Names the cause. */
} linclass_error;

/* A fixed text for each status; never NULL. */
LINCLASS_API const char* linclass_status_message(linclass_status status);

/* Such as "1.2.3". */
LINCLASS_API const char* linclass_version(void);

/* ---- Arrays. These are views: nothing is copied or owned. ---- */

typedef enum linclass_type LINCLASS_OF_INT {
  LINCLASS_FLOAT32 = 1,
  LINCLASS_FLOAT64 = 2,
  LINCLASS_FLOAT16 = 3,
  LINCLASS_BFLOAT16 = 4,
  LINCLASS_INT8 = 5,
  LINCLASS_INT16 = 6,
  LINCLASS_INT32 = 7,
  LINCLASS_INT64 = 8,
  LINCLASS_UINT8 = 9,
  LINCLASS_UINT16 = 10,
  LINCLASS_UINT32 = 11,
  LINCLASS_UINT64 = 12
} linclass_type;

typedef enum linclass_layout LINCLASS_OF_INT {
  LINCLASS_DENSE = 0,
  LINCLASS_CSR = 1
} linclass_layout;

/* Make one with linclass_dense, linclass_strided or linclass_csr. */
typedef struct linclass_matrix {
  linclass_layout layout;
  linclass_type type;
  const void* values;
  int64_t rows;
  int64_t columns;
  int64_t row_stride; /* Dense. Strides count elements, and may be zero or negative. */
  int64_t column_stride;
  linclass_type index_type; /* CSR: LINCLASS_INT32 or LINCLASS_INT64, for both arrays. */
  const void* indices;      /* The column of each value, in any order; repeats add up. */
  const void* offsets;      /* Row i has the values from offsets[i] to before offsets[i + 1]. */
  int64_t stored;           /* How many values and indices there are. */
} linclass_matrix;

/* Element (i, j) is values[i * row_stride + j * column_stride]. */
static inline linclass_matrix linclass_strided(linclass_type type, const void* values, int64_t rows,
                                               int64_t columns, int64_t row_stride,
                                               int64_t column_stride) {
  const linclass_matrix matrix = {LINCLASS_DENSE, type,           values, rows, columns, row_stride,
                                  column_stride,  LINCLASS_INT64, NULL,   NULL, 0};
  return matrix;
}

/* One row after another. */
static inline linclass_matrix linclass_dense(linclass_type type, const void* values, int64_t rows,
                                             int64_t columns) {
  return linclass_strided(type, values, rows, columns, columns, 1);
}

static inline linclass_matrix linclass_csr(linclass_type type, const void* values, int64_t rows,
                                           int64_t columns, linclass_type index_type,
                                           const void* indices, const void* offsets,
                                           int64_t stored) {
  const linclass_matrix matrix = {LINCLASS_CSR, type,    values,  rows,  columns, 0, 0,
                                  index_type,   indices, offsets, stored};
  return matrix;
}

/* Room for `capacity` results, which are written row after row. Its type must be the scorer's. */
typedef struct linclass_output {
  linclass_type type;
  void* values;
  size_t capacity;
} linclass_output;

static inline linclass_output linclass_floats(float* values, size_t capacity) {
  const linclass_output output = {LINCLASS_FLOAT32, values, capacity};
  return output;
}

static inline linclass_output linclass_doubles(double* values, size_t capacity) {
  const linclass_output output = {LINCLASS_FLOAT64, values, capacity};
  return output;
}

/* ---- Models ---- */

typedef struct linclass_model linclass_model;

typedef enum linclass_kind LINCLASS_OF_INT {
  LINCLASS_MULTICLASS = 0, /* One row of weights for each class; the highest score wins. */
  LINCLASS_BINARY = 1,     /* One row of weights. Class 0 is negative, class 1 positive. */
  LINCLASS_MULTILABEL = 2  /* One binary decision for each row of weights. */
} linclass_kind;

typedef enum linclass_ties LINCLASS_OF_INT {
  LINCLASS_TIES_DEFAULT = 0, /* FIRST or POSITIVE. */
  LINCLASS_TIES_FIRST = 1,   /* Multiclass. */
  LINCLASS_TIES_LAST = 2,
  LINCLASS_TIES_NEGATIVE = 3, /* Binary and multilabel. */
  LINCLASS_TIES_POSITIVE = 4
} linclass_ties;

typedef enum linclass_link LINCLASS_OF_INT {
  LINCLASS_NO_LINK = 0,
  LINCLASS_SOFTMAX = 1,  /* Multiclass. */
  LINCLASS_LOGISTIC = 2, /* Binary and multilabel. */
  LINCLASS_OVR = 3,      /* Multiclass: logistic, then normalised. */
  LINCLASS_MODIFIED_HUBER = 4
} linclass_link;

/* Start from zeros, which are the defaults. The arrays are dense, of floating-point types. */
typedef struct linclass_definition {
  linclass_kind kind;
  linclass_matrix weights;   /* One column for each feature. */
  linclass_matrix bias;      /* Optional: 1 x rows of weights. -INFINITY: a class never wins. */
  linclass_matrix threshold; /* Optional, like bias; on the score. Not for multiclass. */
  linclass_ties ties;
  linclass_link link;
} linclass_definition;

/* Each of these copies all that it needs, and sets *model to NULL on failure. */
LINCLASS_API linclass_status linclass_model_create(const linclass_definition* definition,
                                                   linclass_model** model, linclass_error* error);
/* From a file that Python's model.export_flat wrote. */
LINCLASS_API linclass_status linclass_model_load(const char* path, linclass_model** model,
                                                 linclass_error* error);
/* From the bytes of such a file, at any alignment. */
LINCLASS_API linclass_status linclass_model_from_bytes(const void* bytes, size_t size,
                                                       linclass_model** model,
                                                       linclass_error* error);
/* The model's scorers stay usable. NULL is ignored. */
LINCLASS_API void linclass_model_free(linclass_model* model);

typedef struct linclass_model_info {
  linclass_kind kind;
  linclass_type type; /* LINCLASS_FLOAT64 if the weights are, and else LINCLASS_FLOAT32. */
  int64_t features;
  int64_t classes; /* 2 if binary. */
  linclass_ties ties;
  linclass_link link;
  const char* isa; /* The instruction set in use. */
} linclass_model_info;

/* What these return lives as long as the model. A NULL model gives NULL. */
LINCLASS_API const linclass_model_info* linclass_model_describe(const linclass_model* model);
/* NULL if the index is out of range, or no file gave the model such texts. They are UTF-8 and end
 * in a zero byte. `size` may be NULL; it gets the length, for texts that contain zero bytes. */
LINCLASS_API const char* linclass_model_label(const linclass_model* model, int64_t index,
                                              size_t* size);
LINCLASS_API const char* linclass_model_feature_name(const linclass_model* model, int64_t index,
                                                     size_t* size);
/* One for each class, if a file gave the model labels that are all int64 values; else NULL. */
LINCLASS_API const int64_t* linclass_model_integer_labels(const linclass_model* model);

/* ---- Scorers ---- */

typedef struct linclass_scorer linclass_scorer;

/* Start from zeros, which are the defaults. */
typedef struct linclass_scorer_options {
  /* The most threads that a long call may use, the caller's included. 0 means 1. */
  int threads;
  /* Nonzero: compute in double even if the model is float32. That admits float64 and 32-bit and
   * 64-bit integer input, and costs one wider copy of the model, which its scorers share. */
  int float64;
  /* Nonzero: prepare a multiclass model for linclass_depth, which takes time once for a model. */
  int depth;
} linclass_scorer_options;

/* `options` may be NULL. Sets *scorer to NULL on failure. */
LINCLASS_API linclass_status linclass_scorer_create(const linclass_model* model,
                                                    const linclass_scorer_options* options,
                                                    linclass_scorer** scorer,
                                                    linclass_error* error);
/* NULL is ignored. */
LINCLASS_API void linclass_scorer_free(linclass_scorer* scorer);

/* ---- Scoring. `x` has one row for each object, and no output may overlap it or another. ---- */

/* The index of each row's class, as real arithmetic gives it. Multiclass and binary. */
LINCLASS_API linclass_status linclass_predict(linclass_scorer* scorer, const linclass_matrix* x,
                                              int64_t* classes, size_t capacity,
                                              linclass_error* error);
/* rows x classes decisions, each 0 or 1, and as exact. Multilabel. */
LINCLASS_API linclass_status linclass_predict_multilabel(linclass_scorer* scorer,
                                                         const linclass_matrix* x,
                                                         uint8_t* decisions, size_t capacity,
                                                         linclass_error* error);
/* rows x classes, or one for each row if binary. A threshold does not move them. */
LINCLASS_API linclass_status linclass_scores(linclass_scorer* scorer, const linclass_matrix* x,
                                             linclass_output scores, linclass_error* error);
/* rows x classes. The model needs a link. */
LINCLASS_API linclass_status linclass_probabilities(linclass_scorer* scorer,
                                                    const linclass_matrix* x,
                                                    linclass_output probabilities,
                                                    linclass_error* error);
LINCLASS_API linclass_status linclass_log_probabilities(linclass_scorer* scorer,
                                                        const linclass_matrix* x,
                                                        linclass_output logarithms,
                                                        linclass_error* error);
/* The best k classes in exact order, and their values: rows x k of each. Multiclass. */
LINCLASS_API linclass_status linclass_top_k(linclass_scorer* scorer, const linclass_matrix* x,
                                            int64_t k, int64_t* classes, size_t capacity,
                                            linclass_output scores, linclass_error* error);
LINCLASS_API linclass_status linclass_top_k_probabilities(linclass_scorer* scorer,
                                                          const linclass_matrix* x, int64_t k,
                                                          int64_t* classes, size_t capacity,
                                                          linclass_output probabilities,
                                                          linclass_error* error);
/* (score - threshold) / ||weights||, shaped as the scores. Binary and multilabel. */
LINCLASS_API linclass_status linclass_distance(linclass_scorer* scorer, const linclass_matrix* x,
                                               linclass_output distances, linclass_error* error);
/* How far each row must move to change its label: one for each row, or rows x classes if
 * multilabel. A multiclass model needs the scorer option `depth`. */
LINCLASS_API linclass_status linclass_depth(linclass_scorer* scorer, const linclass_matrix* x,
                                            linclass_output depths, linclass_error* error);

#ifdef __cplusplus
}
#endif
#undef LINCLASS_OF_INT
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
