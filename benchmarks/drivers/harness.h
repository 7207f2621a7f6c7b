/* A driver uses one library on seeded inputs for which it is defined, and prints a hash of all that
   it sees. It is a program for QEMU's Linux mode, so this stands in for start-up code and a heap. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static uint64_t seed = 1, hash;

static uint32_t any(void) { return (seed = seed * 6364136223846793005u + 1442695040888963407u) >> 32; }
static uint32_t below(uint32_t limit) { return any() % limit; }
static void note(uint64_t value) { hash = (hash ^ value ^ hash >> 29) * 1099511628211u; }

static void note_bytes(const void *start, size_t size) {
  for (size_t i = 0; i < size; i++) note(((const uint8_t *)start)[i]);
}

static void fill(void *start, size_t size, uint32_t values) {
  for (size_t i = 0; i < size; i++) ((uint8_t *)start)[i] = below(values);
}

static void call_linux(long number, long first, const void *second, long third) {
  register long a0 __asm__("a0") = first, a1 __asm__("a1") = (long)second, a2 __asm__("a2") = third,
                a7 __asm__("a7") = number;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
}

_Noreturn void abort(void) {
  for (;;) call_linux(93, 1, 0, 0);
}

_Noreturn void __assert_func(const char *file, int line, const char *function, const char *text) { abort(); }

static size_t heap[1 << 21], taken;

void *malloc(size_t size) {
  size_t *block = &heap[taken + 2];
  if (size > sizeof heap || (taken += 2 + (size + 15) / 16 * 2) > sizeof heap / sizeof *heap) abort();
  note(block[-1] = size);
  return block;
}

void *calloc(size_t count, size_t size) { return malloc(count * size); }
void free(void *block) { note(block ? ((size_t *)block)[-1] : 0); }

void *realloc(void *block, size_t size) {
  size_t old = block ? ((size_t *)block)[-1] : 0;
  return block ? memcpy(malloc(size), block, old < size ? old : size) : malloc(size);
}

static void drive(void);

void _start(void) {
  static _Alignas(16) char thread[4096];
  __asm__ volatile("mv tp, %0" : : "r"(thread));
  drive();
  call_linux(64, 1, &hash, sizeof hash);
  call_linux(93, 0, 0, 0);
}
