/* The interface between a harness and rotor. It is that of Caffeine. */
#ifndef CAFFEINE_H
#define CAFFEINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The program fails if `condition` can be false. */
void caffeine_assert(bool condition);
/* Only runs in which `condition` holds count. */
void caffeine_assume(bool condition);
/* Fills an object with input bytes, which the report shows under `name`. */
void caffeine_make_symbolic(void *object, size_t size, const char *name);

#ifdef __cplusplus
}
#endif

#endif
