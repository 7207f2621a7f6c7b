/* The part of KLEE's interface that rotor knows. */
#ifndef KLEE_H
#define KLEE_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void klee_make_symbolic(void *object, size_t size, const char *name);
void klee_assume(uintptr_t condition);
__attribute__((noreturn)) void klee_abort(void);
__attribute__((noreturn)) void klee_silent_exit(int status);
__attribute__((noreturn)) void klee_report_error(const char *file, int line, const char *message,
                                                 const char *suffix);

#define klee_assert(condition) ((condition) ? (void)0 : klee_report_error("", 0, "", ""))

static inline int klee_int(const char *name) {
  int number;
  klee_make_symbolic(&number, sizeof number, name);
  return number;
}

static inline int klee_range(int first, int end, const char *name) {
  int number = klee_int(name);
  klee_assume(first <= number && number < end);
  return number;
}

#ifdef __cplusplus
}
#endif

#endif
