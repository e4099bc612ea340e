// The least that any scoring call must do: read its inputs once, and fill a fresh result.
#include <Python.h>
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef uint64_t Vector __attribute__((vector_size(VECTOR_BYTES), may_alias));

// A step is a few cache lines of one stream. The result is written as the reading goes on.
enum { LINE = 64, STEP = 4 * LINE, STEPS_PER_WRITE = 32, MAX_THREADS = 256 };

typedef struct {
  char* data;
  size_t size;
} Span;

typedef struct {
  Span x, weights, result;
  size_t streams, prefetch;
  uint64_t checksum;
} Job;

static Span span_of(PyObject* object) {
  PyArrayObject* array = (PyArrayObject*)object;
  return (Span){PyArray_BYTES(array), (size_t)PyArray_SIZE(array) * PyArray_ITEMSIZE(array)};
}

static Span share_of(Span whole, size_t index, size_t count) {
  const size_t begin = whole.size * index / count;
  return (Span){whole.data + begin, (whole.size * (index + 1) / count) - begin};
}

static void fill(char* data, size_t size) {
  // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.*): glibc has no memset_s.
  memset(data, 1, size);
}

// Reads whole aligned lines from several places at once, which can keep more misses in flight.
// The ragged ends, less than one step a stream, are left out: a floor may only err downwards.
static uint64_t read_and_fill(Span input, Span result, size_t streams, size_t prefetch) {
  const size_t skipped = -(uintptr_t)input.data % LINE;
  const size_t steps = input.size > skipped ? (input.size - skipped) / STEP / streams : 0;
  const size_t write_size = (result.size / ((steps / STEPS_PER_WRITE) + 1)) / LINE * LINE;
  size_t written = 0;
  Vector even = {0};
  Vector odd = {0};
  for (size_t step = 0; step < steps; ++step) {
    for (size_t stream = 0; stream < streams; ++stream) {
      const char* lines = input.data + skipped + (((stream * steps) + step) * STEP);
      for (size_t line = 0; prefetch && line < STEP; line += LINE) {
        __builtin_prefetch(lines + prefetch + line);
      }
      for (size_t i = 0; i < STEP / sizeof(Vector); i += 2) {
        even ^= ((const Vector*)lines)[i];
        odd ^= ((const Vector*)lines)[i + 1];
      }
    }
    if (write_size && (step + 1) % STEPS_PER_WRITE == 0) {
      fill(result.data + written, write_size);
      written += write_size;
    }
  }
  if (result.size) {
    fill(result.data + written, result.size - written);
  }
  uint64_t checksum = 0;
  for (size_t lane = 0; lane < sizeof(Vector) / sizeof(uint64_t); ++lane) {
    checksum ^= even[lane] ^ odd[lane];
  }
  return checksum;
}

static void* run_job(void* argument) {
  Job* job = argument;
  job->checksum = read_and_fill(job->weights, (Span){NULL, 0}, job->streams, job->prefetch) ^
                  read_and_fill(job->x, job->result, job->streams, job->prefetch);
  return NULL;
}

// Keeps the compiler from dropping the reads.
static volatile uint64_t sink;

// touch(x, weights, result_bytes, streams, prefetch_bytes, threads), on contiguous arrays.
static PyObject* touch(PyObject* module, PyObject* const* arguments, Py_ssize_t count) {
  (void)module;
  if (count != 6 || !PyArray_Check(arguments[0]) || !PyArray_Check(arguments[1])) {
    return PyErr_Format(PyExc_TypeError, "touch takes two arrays and four integers");
  }
  npy_intp result_bytes = PyLong_AsSsize_t(arguments[2]);
  const size_t streams = PyLong_AsSize_t(arguments[3]);
  const size_t prefetch = PyLong_AsSize_t(arguments[4]);
  const size_t threads = PyLong_AsSize_t(arguments[5]);
  if (PyErr_Occurred() || streams < 1 || threads < 1 || threads > MAX_THREADS) {
    return PyErr_Format(PyExc_ValueError, "a size or count is out of range");
  }
  PyObject* result = PyArray_SimpleNew(1, &result_bytes, NPY_UINT8);
  if (!result) {
    return NULL;
  }
  Job jobs[MAX_THREADS];
  pthread_t workers[MAX_THREADS];
  size_t started = 0;
  for (size_t i = 0; i < threads; ++i) {
    jobs[i] = (Job){share_of(span_of(arguments[0]), i, threads),
                    share_of(span_of(arguments[1]), i, threads),
                    share_of(span_of(result), i, threads),
                    streams,
                    prefetch,
                    0};
    if (i + 1 < threads && pthread_create(&workers[started], NULL, run_job, &jobs[i]) == 0) {
      ++started;
    } else {
      run_job(&jobs[i]);
    }
  }
  while (started) {
    pthread_join(workers[--started], NULL);
  }
  for (size_t i = 0; i < threads; ++i) {
    sink = jobs[i].checksum;
  }
  return result;
}

static PyMethodDef methods[] = {
    {"touch", (PyCFunction)(void (*)(void))touch, METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_floor", .m_methods = methods};

PyMODINIT_FUNC PyInit__floor(void) {
  import_array();
  return PyModule_Create(&definition);
}
