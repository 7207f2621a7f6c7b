/* Checks around functions of picolibc that would let a mistake pass. A program gets them if it calls
   one. This file is not instrumented. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These are in rotor's library. */
int __rotor_same_object(const void *, const void *);
void __rotor_overlap(void);

#ifdef FORMATS
/* How many bytes may be written at `target` before they meet `text`, of which `most` are read. */
static size_t room_before(const char *text, size_t most, const char *target) {
  if (!most) return SIZE_MAX;
  /* picolibc would print a null pointer as "(null)". */
  (void)*(const volatile char *)text;
  if (!__rotor_same_object(text, target)) return SIZE_MAX;
  if (text >= target) return text - target;
  size_t distance = target - text;
  return most > distance && strnlen(text, distance) == distance ? 0 : SIZE_MAX;
}

/* The same for a format, and for each string that it prints. */
static size_t room(const char *target, const char *format, va_list given) {
  size_t least = room_before(format, SIZE_MAX, target);
  va_list list;
  va_copy(list, given);
  while ((format = strchr(format, '%'))) {
    size_t precision = SIZE_MAX, size = sizeof(int);
    char letter;
    for (int is_precision = 0; (letter = *++format);) {
      if (letter == '*') {
        int number = va_arg(list, int);
        if (is_precision) precision = number < 0 ? SIZE_MAX : number;
      } else if (letter == '.') is_precision = 1, precision = 0;
      else if (letter >= '0' && letter <= '9') precision = is_precision ? 10 * precision + letter - '0' : precision;
      else if (letter == 'l' || letter == 'z' || letter == 't') size = format[-1] == 'l' ? 8 : sizeof(long);
      else if (letter == 'j') size = 8;
      else if (letter == 'L') size = 16;
      else if (letter == '%' || letter == '$' || (letter >= 'A' && letter != 'h')) break;
    }
    if (!letter || letter == '$') break;
    format++;
    if (letter == 's') {
      size_t before = room_before(va_arg(list, char *), precision, target);
      if (before < least) least = before;
    } else if (letter == 'p' || letter == 'n') va_arg(list, void *);
    else if (size == 16) va_arg(list, long double);
    else if ((letter | 32) == 'a' || ((letter | 32) >= 'e' && (letter | 32) <= 'g')) va_arg(list, double);
    else if (size == 8) va_arg(list, long long);
    else if (letter != '%') va_arg(list, int);
  }
  va_end(list);
  return least;
}

int __real_vsnprintf(char *, size_t, const char *, va_list);
int __real_vsprintf(char *, const char *, va_list);

static int has_only_strings(const char *format) {
  while ((format = strchr(format, '%')))
    if (*++format != 's') return 0;
  return 1;
}

/* For such a format. picolibc goes through each byte that does not fit too, and no invariant is
   found for that loop. */
static int join(char *target, size_t size, const char *format, va_list list) {
  size_t length = 0, kept = 0;
  for (; *format; format++) {
    int is_string = *format == '%';
    const char *text = is_string ? va_arg(list, char *) : format;
    size_t count = is_string ? strlen(text) : 1;
    for (size_t i = 0; kept + 1 < size && i < count; i++) target[kept++] = text[i];
    length += count, format += is_string;
  }
  if (size) target[kept] = 0;
  return length;
}

/* The output is measured first, as a string that is printed onto itself may never end. */
static int print(char *target, size_t size, const char *format, va_list list) {
  size_t most = room(target, format, list);
  if (most < size) {
    va_list again;
    va_copy(again, list);
    if ((size_t)__real_vsnprintf(NULL, 0, format, again) >= most) __rotor_overlap();
    va_end(again);
  }
  if (has_only_strings(format)) return join(target, size, format, list);
  return size == SIZE_MAX ? __real_vsprintf(target, format, list) : __real_vsnprintf(target, size, format, list);
}

int __wrap_vsnprintf(char *target, size_t size, const char *format, va_list list) { return print(target, size, format, list); }
int __wrap_vsprintf(char *target, const char *format, va_list list) { return print(target, SIZE_MAX, format, list); }

int __wrap_snprintf(char *target, size_t size, const char *format, ...) {
  va_list list;
  va_start(list, format);
  int length = print(target, size, format, list);
  va_end(list);
  return length;
}

int __wrap_sprintf(char *target, const char *format, ...) {
  va_list list;
  va_start(list, format);
  int length = print(target, SIZE_MAX, format, list);
  va_end(list);
  return length;
}
#endif

#ifdef BUFFERS
/* A stream may use its buffer until it is closed, which `exit` does for all (C11 7.21.5.6). */
enum { MAX_BUFFERS = 8 };
static struct buffer { FILE *stream; volatile char *bytes; } buffers[MAX_BUFFERS];

void __rotor_closing(FILE *stream) {
  for (struct buffer *it = buffers; it < buffers + MAX_BUFFERS; it++)
    if (it->stream && (!stream || it->stream == stream)) *it->bytes = 0, it->stream = NULL;
}

__attribute__((destructor)) static void close_all(void) { __rotor_closing(NULL); }

int __wrap_setvbuf(FILE *stream, char *bytes, int mode, size_t size) {
  if (mode != _IOFBF && mode != _IOLBF) return mode == _IONBF ? 0 : EOF;
  if (!bytes || !size) return 0;
  ((volatile char *)bytes)[size - 1] = 0;
  for (struct buffer *it = buffers; it < buffers + MAX_BUFFERS; it++)
    if (!it->stream || it->stream == stream) return *it = (struct buffer){stream, bytes}, 0;
  return EOF;
}

void __wrap_setbuf(FILE *stream, char *bytes) { __wrap_setvbuf(stream, bytes, _IOFBF, BUFSIZ); }
#endif
