/* Two callers of the C library's strtol. See docs/riscv.md. */
#include <stdlib.h>

/* The port that `text` spells, or -1. */
long parse_port(const char *text) {
  char *end;
  long port = strtol(text, &end, 10);
  if (end == text || *end != 0 || port < 0 || port > 65535)
    return -1;
  return port;
}

/* The same, but it forgets that strtol takes a sign. */
long parse_port_hastily(const char *text) {
  char *end;
  long port = strtol(text, &end, 10);
  if (end == text || *end != 0 || port > 65535)
    return -1;
  return port;
}

int main(int count, char **words) {
  return count != 2 || parse_port(words[1]) != parse_port_hastily(words[1]);
}
