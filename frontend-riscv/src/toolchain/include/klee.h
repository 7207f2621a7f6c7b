/* KLEE's interface. What only steers its search, or adds to its log, does nothing here. */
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

size_t klee_get_obj_size(void *pointer);
void klee_check_memory_access(const void *start, size_t size);
int klee_get_errno(void);
unsigned klee_is_replay(void);

void klee_print_expr(const char *message, ...);
void klee_print_range(const char *name, int value);
void klee_warning(const char *message);
void klee_warning_once(const char *message);
void klee_stack_trace(void);
void klee_prefer_cex(void *object, uintptr_t condition);
void klee_posix_prefer_cex(void *object, uintptr_t condition);
void klee_mark_global(void *object);
void klee_set_forking(unsigned is_on);
void klee_open_merge(void);
void klee_close_merge(void);

/* A run that calls one of these gives `unknown`. */
unsigned klee_is_symbolic(uintptr_t value);
void klee_define_fixed_object(void *start, size_t size);

/* KLEE picks one value, and a proof has to hold for whichever that is. */
static inline float klee_get_valuef(float value) { return value; }
static inline double klee_get_valued(double value) { return value; }
static inline long klee_get_valuel(long value) { return value; }
static inline long long klee_get_valuell(long long value) { return value; }
static inline int32_t klee_get_value_i32(int32_t value) { return value; }
static inline int64_t klee_get_value_i64(int64_t value) { return value; }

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

static inline uintptr_t klee_choose(uintptr_t count) {
  uintptr_t number;
  klee_make_symbolic(&number, sizeof number, "klee_choose");
  klee_assume(number < count);
  return number;
}

#ifdef __cplusplus
}
#endif

#endif
