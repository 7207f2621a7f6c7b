/* What a program that rotor compiles needs beside picolibc and rotor's own library.
   It is not instrumented itself. */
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
