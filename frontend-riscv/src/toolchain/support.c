/* What a program that rotor compiles needs beside picolibc and rotor's own library.
   It is not instrumented itself. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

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

WEAK ssize_t getdelim(char **line, size_t *room, int delimiter, FILE *stream) {
  size_t length = 0;
  for (int byte; (length == 0 || (*line)[length - 1] != (char)delimiter) && (byte = getc(stream)) != EOF;) {
    if (!*line || length + 2 > *room) {
      char *longer = realloc(*line, length + 2);
      if (!longer) return -1;
      *line = longer, *room = length + 2;
    }
    (*line)[length++] = byte, (*line)[length] = 0;
  }
  return length ? length : -1;
}

WEAK ssize_t getline(char **line, size_t *room, FILE *stream) { return getdelim(line, room, '\n', stream); }

/* picolibc's does not tell when closing fails. */
int __real_fclose(FILE *stream);
WEAK void __rotor_closing(FILE *stream) {}
int __wrap_fclose(FILE *stream) {
  __rotor_closing(stream);
  return __real_fclose(stream) | close(INT_MAX);
}

WEAK int gettimeofday(struct timeval *now, void *zone) {
  *now = (struct timeval){time(NULL), clock() % 1000000};
  return 0;
}

/* IR that was compiled against glibc. */
WEAK int *__errno_location(void) { return &errno; }

void __ubsan_handle_negate_overflow(void);
#define ABSOLUTE(name, type, least)                   \
  WEAK type name(type n) {                            \
    if (n == least) __ubsan_handle_negate_overflow(); \
    return n < 0 ? -(unsigned type)n : n;             \
  }
ABSOLUTE(abs, int, INT_MIN) ABSOLUTE(labs, long, LONG_MIN) ABSOLUTE(llabs, long long, LLONG_MIN)

/* Unlike `strtol`, these are undefined for a number that does not fit (C11 7.22.1). */
void __ubsan_handle_mul_overflow(void);
#define CONVERSION(name, type, convert)                                 \
  WEAK type name(const char *text) {                                    \
    int before = errno;                                                 \
    errno = 0;                                                          \
    __auto_type n = convert(text, NULL, 10);                            \
    if (errno == ERANGE || n != (type)n) __ubsan_handle_mul_overflow(); \
    errno = before;                                                     \
    return n;                                                           \
  }
CONVERSION(atoi, int, strtol) CONVERSION(atol, long, strtol) CONVERSION(atoll, long long, strtoll)
