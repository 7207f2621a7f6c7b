/* What comes before each source of a whole program. */

/* Or an empty definition would be optimised away with its calls. */
#pragma weak reach_error
#pragma weak __VERIFIER_error

/* What CBMC has built in. `harness.c` and rotor's library define it. */
#ifdef __cplusplus
extern "C" {
typedef bool __CPROVER_bool;
#else
typedef _Bool __CPROVER_bool;
#endif
typedef __SIZE_TYPE__ __CPROVER_size_t;
typedef __PTRDIFF_TYPE__ __CPROVER_ssize_t;

#ifndef ROTOR_DECLARES_CPROVER
void __CPROVER_assume(__CPROVER_bool condition);
void __CPROVER_assert(__CPROVER_bool condition, const char *description);
#endif
void __CPROVER_precondition(__CPROVER_bool condition, const char *description);
void __CPROVER_postcondition(__CPROVER_bool condition, const char *description);
void __CPROVER_havoc_object(void *object);
void __CPROVER_havoc_slice(void *start, __CPROVER_size_t size);
void *__CPROVER_allocate(__CPROVER_size_t size, __CPROVER_bool is_zeroed);
__CPROVER_bool __CPROVER_same_object(const void *a, const void *b);
__CPROVER_size_t __CPROVER_POINTER_OBJECT(const void *pointer);
__CPROVER_ssize_t __CPROVER_POINTER_OFFSET(const void *pointer);
__CPROVER_size_t __CPROVER_OBJECT_SIZE(const void *pointer);
__CPROVER_bool __CPROVER_DYNAMIC_OBJECT(const void *pointer);
__CPROVER_bool __rotor_allows(const void *pointer, __CPROVER_size_t size, __CPROVER_bool writes);
#ifdef __cplusplus
}
#endif

/* Without a size, these ask about one element. */
#define __ROTOR_ALLOWS(writes, pointer, size, ...) __rotor_allows(pointer, size, writes)
#define __CPROVER_r_ok(pointer, ...) __ROTOR_ALLOWS(0, pointer, ##__VA_ARGS__, sizeof *(pointer), 0)
#define __CPROVER_w_ok(pointer, ...) __ROTOR_ALLOWS(1, pointer, ##__VA_ARGS__, sizeof *(pointer), 0)
#define __CPROVER_rw_ok __CPROVER_w_ok

/* These only add to CBMC's reports, or are about threads. */
#define __CPROVER_cover(condition) ((void)(condition))
#define __CPROVER_input(...) ((void)0)
#define __CPROVER_output(...) ((void)0)
#define __CPROVER_printf(...) ((void)0)
#define __CPROVER_atomic_begin() ((void)0)
#define __CPROVER_atomic_end() ((void)0)
#define __CPROVER_fence(...) ((void)0)

/* CBMC too ignores a contract unless goto-instrument has applied it. */
#define __CPROVER_requires(...)
#define __CPROVER_ensures(...)
#define __CPROVER_assigns(...)
#define __CPROVER_frees(...)
#define __CPROVER_loop_invariant(...)
#define __CPROVER_decreases(...)
