/* What a program that rotor compiles needs beside picolibc and the library in `library.s`.
   It is not instrumented itself. SHADOW_OFFSET comes from the command line. */
#include <stdint.h>
#include <stdio.h>

#define WEAK __attribute__((weak))

WEAK void *__dso_handle;

/* It makes the system call itself, as a program may have a `read` of its own. */
static int get(FILE *stream) {
  enum { READ = 63 };
  unsigned char byte;
  register long result __asm__("a0") = 0, size __asm__("a2") = 1, call __asm__("a7") = READ;
  register unsigned char *buffer __asm__("a1") = &byte;
  __asm__ volatile("ecall" : "+r"(result) : "r"(buffer), "r"(size), "r"(call) : "memory");
  return result == 1 ? byte : _FDEV_EOF;
}

static int put(char byte, FILE *stream) { return (unsigned char)byte; }

static FILE input = FDEV_SETUP_STREAM(NULL, get, NULL, _FDEV_SETUP_READ);
static FILE output = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
static FILE errors = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
WEAK FILE *const stdin = &input;
WEAK FILE *const stdout = &output;
WEAK FILE *const stderr = &errors;

/* picolibc's drops a last line that has no newline. */
WEAK char *fgets(char *line, int size, FILE *stream) {
  int length = 0, byte = 0;
  while (length < size - 1 && byte != '\n' && (byte = getc(stream)) != EOF) line[length++] = byte;
  if (size <= 0 || (length == 0 && byte == EOF)) return NULL;
  line[length] = 0;
  return line;
}

/* AddressSanitizer describes 8 bytes of the stack in one mark, and leaves 32 around an alloca. */
enum { GRANULE = 8, RED_ZONE = 32, VALID = 0, LEFT_RED_ZONE = 0xf1, RIGHT_RED_ZONE = 0xf3, GONE = 0xf8 };

static void mark(uintptr_t start, uintptr_t end, uint8_t value) {
  for (uintptr_t at = start / GRANULE; at < end / GRANULE; at++)
    *(volatile uint8_t *)(SHADOW_OFFSET + at) = value;
}

static uintptr_t round_up(uintptr_t address, uintptr_t unit) { return (address + unit - 1) & -unit; }

/* The last granule of an object says how many of its bytes are valid. */
static void mark_end(uintptr_t end) { mark(end, round_up(end, GRANULE), end % GRANULE); }

void __asan_alloca_poison(uintptr_t start, uintptr_t size) {
  mark(start - RED_ZONE, start, LEFT_RED_ZONE);
  mark(start + size, round_up(start + size, RED_ZONE) + RED_ZONE, RIGHT_RED_ZONE);
  mark_end(start + size);
}

void __asan_allocas_unpoison(uintptr_t start, uintptr_t end) {
  if (start) mark(start, end, VALID);
}

void __asan_poison_stack_memory(uintptr_t start, uintptr_t size) {
  mark(start, round_up(start + size, GRANULE), GONE);
}

void __asan_unpoison_stack_memory(uintptr_t start, uintptr_t size) {
  mark(start, start + size, VALID);
  mark_end(start + size);
}

#define SET_SHADOW(value)                                                \
  void __asan_set_shadow_##value(volatile uint8_t *marks, size_t size) { \
    while (size--) *marks++ = 0x##value;                                 \
  }
SET_SHADOW(00) SET_SHADOW(f1) SET_SHADOW(f2) SET_SHADOW(f3) SET_SHADOW(f5) SET_SHADOW(f8)
