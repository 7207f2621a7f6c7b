#include "cJSON.h"
#include "input.h"

int main(void) {
  char text[N];
  fill(text);
  cJSON_Delete(cJSON_ParseWithLength(text, N));
  return 0;
}
