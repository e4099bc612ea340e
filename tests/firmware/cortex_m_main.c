/* Bare-metal firmware. For each row of rows.bin it appends to results.bin the status, the bytes of
 * stack that entry() used, and its decisions. Files are reached by Arm semihosting. */
#include <stdint.h>

#include "model.h"

int entry(const FEATURE* features, int* index);
void reset(void);
extern uint32_t stack_top;

enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_READ = 6, SYS_EXIT = 0x18 };
enum { READ_BINARY = 1, WRITE_BINARY = 5 };
enum { EXIT_NORMALLY = 0x20026, EXIT_WITH_ERROR = 0x20023 };
enum { PAINTED_WORDS = 512, PAINT = 0x5AFE57AC };

static uintptr_t semihost(uintptr_t operation, uintptr_t argument) {
  register uintptr_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static uintptr_t file_call(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
  const uintptr_t arguments[3] = {a, b, c};
  return semihost(operation, (uintptr_t)arguments);
}

static void fault(void) { semihost(SYS_EXIT, EXIT_WITH_ERROR); }

/* Paints the free stack, and sees how far down the call disturbs it. */
__attribute__((noinline)) static void measure_entry(const FEATURE* features, int* record) {
  volatile uint32_t* top;
  int used = PAINTED_WORDS;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  for (int i = 1; i <= PAINTED_WORDS; ++i) top[-i] = PAINT;
  record[0] = entry(features, record + 2);
  while (used > 0 && top[-used] == PAINT) --used;
  record[1] = 4 * used;
}

__attribute__((noinline)) static void label_rows(void) {
  const uintptr_t rows = file_call(SYS_OPEN, (uintptr_t)"rows.bin", READ_BINARY, 8);
  const uintptr_t results = file_call(SYS_OPEN, (uintptr_t)"results.bin", WRITE_BINARY, 11);
  FEATURE features[model_N_FEATURES];
  int record[2 + N_DECISIONS];
  while (file_call(SYS_READ, rows, (uintptr_t)features, sizeof features) == 0) {
    measure_entry(features, record);
    if (file_call(SYS_WRITE, results, (uintptr_t)record, sizeof record) != 0) fault();
  }
}

void reset(void) {
#ifdef __ARM_FP
  *(volatile uint32_t*)0xE000ED88u |= 0xFu << 20; /* CPACR: switch the FPU on */
  __asm__ volatile("dsb\n isb\n vmsr fpscr, %0" : : "r"(FLUSH_TO_ZERO << 24) : "memory");
#endif
  label_rows();
  semihost(SYS_EXIT, EXIT_NORMALLY);
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*handlers[3])(void);
} vectors = {&stack_top, {reset, fault, fault}};
