/* A bounds check that is off by one, for `rotor synthesize` to repair. See docs/synthesis.md. */
#include <stdio.h>

/* `const volatile` marks a hole. */
const volatile int longest_name = 16;

int main(void) {
  char name[16];
  int length = getchar();
  if (length < 0 || length > longest_name)
    return 0;
  for (int at = 0; at < length; at++)
    name[at] = getchar();
  name[length] = 0;
  puts(name);
}
