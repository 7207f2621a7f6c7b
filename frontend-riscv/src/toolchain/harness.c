/* The calls of CBMC, KLEE and SV-COMP that can be said with those of rotor's library. A program may
   define each itself. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

#define WEAK __attribute__((weak))
#define NOTHING(name) WEAK void name() {}

/* What `__rotor_object_flags` gives. */
enum { LIVE = 1, WRITABLE = 2, HEAP = 4 };

void caffeine_assert(int condition);
void caffeine_make_symbolic(void *object, size_t size, const char *name);
char *__rotor_object_start(const void *pointer);
size_t __CPROVER_OBJECT_SIZE(const void *pointer);
int __rotor_object_flags(const void *pointer);
int __rotor_same_object(const void *a, const void *b);

WEAK void assert(intptr_t condition) { caffeine_assert(condition != 0); }
WEAK void __VERIFIER_assert(int condition) { caffeine_assert(condition); }
WEAK void __VERIFIER_nondet_memory(void *start, size_t size) { caffeine_make_symbolic(start, size, "nondet"); }
NOTHING(__VERIFIER_atomic_begin) NOTHING(__VERIFIER_atomic_end)

WEAK void __CPROVER_havoc_slice(void *start, size_t size) { caffeine_make_symbolic(start, size, "havoc"); }
WEAK void __CPROVER_havoc_object(void *pointer) {
  __CPROVER_havoc_slice(__rotor_object_start(pointer), __CPROVER_OBJECT_SIZE(pointer));
}
WEAK void *__CPROVER_allocate(size_t size, _Bool is_zeroed) { return is_zeroed ? calloc(size, 1) : malloc(size); }
WEAK size_t __CPROVER_POINTER_OBJECT(const void *pointer) { return (size_t)__rotor_object_start(pointer); }
WEAK intptr_t __CPROVER_POINTER_OFFSET(const char *pointer) { return pointer - __rotor_object_start(pointer); }
WEAK _Bool __CPROVER_DYNAMIC_OBJECT(const void *pointer) { return __rotor_object_flags(pointer) & HEAP; }
WEAK _Bool __CPROVER_same_object(const void *a, const void *b) {
  return a && b ? __rotor_same_object(a, b) : a == b;
}

WEAK _Bool __rotor_allows(const void *pointer, size_t size, _Bool writes) {
  size_t offset = __CPROVER_POINTER_OFFSET(pointer), room = __CPROVER_OBJECT_SIZE(pointer);
  return __rotor_object_flags(pointer) & (writes ? WRITABLE : LIVE) && offset <= room && size <= room - offset;
}

WEAK size_t klee_get_obj_size(void *pointer) { return __CPROVER_OBJECT_SIZE(pointer); }
WEAK void klee_check_memory_access(const volatile char *start, size_t size) {
  if (size) start[0], start[size - 1];
}
WEAK int klee_get_errno(void) { return errno; }
WEAK unsigned klee_is_replay(void) { return 0; }
NOTHING(klee_print_expr) NOTHING(klee_print_range) NOTHING(klee_warning) NOTHING(klee_warning_once)
NOTHING(klee_stack_trace) NOTHING(klee_prefer_cex) NOTHING(klee_posix_prefer_cex) NOTHING(klee_mark_global)
NOTHING(klee_set_forking) NOTHING(klee_open_merge) NOTHING(klee_close_merge)
