#include "core_json.h"
#include "input.h"

int main(void) {
  char text[N];
  fill(text);
  JSON_Validate(text, N);
  return 0;
}
