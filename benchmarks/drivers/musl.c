#include "harness.h"
#include <wchar.h>

wchar_t *wcswcs(const wchar_t *text, const wchar_t *part);

static wchar_t a[64], b[64];

static void place(const wchar_t *found) { note(found ? found - a : -1); }
static void sign(int order) { note((order > 0) - (order < 0)); }

static void word(wchar_t *text) {
  size_t length = below(12);
  for (size_t i = 0; i < 64; i++) text[i] = i == length ? 0 : L"abAB-c"[below(length % 5 + 2)];
}

static void drive(void) {
  for (int round = 0; round < 2000; round++) {
    word(a), word(b);
    wchar_t letter = L"ab-z"[below(5)], *rest, *tail = b + wcslen(b) / 2;
    size_t count = below(14);
    place(wcschr(a, letter)), place(wcsrchr(a, letter)), place(wmemchr(a, letter, count));
    place(wcspbrk(a, tail)), place(wcsstr(a, tail)), place(wcswcs(a, tail));
    note(wcsspn(a, tail)), note(wcscspn(a, tail)), note(wcsnlen(a, count));
    sign(wcscmp(a, b)), sign(wcsncmp(a, b, count)), sign(wmemcmp(a, b, count));
    sign(wcscasecmp(a, b)), sign(wcsncasecmp(a, b, count));
    note_bytes(wcsdup(a), (wcslen(a) + 1) * sizeof *a);
    switch (below(10)) {
      case 0: place(wcscpy(a, b)); break;
      case 1: place(wcpcpy(a, b)); break;
      case 2: place(wcsncpy(a, b, count)); break;
      case 3: place(wcpncpy(a, b, count)); break;
      case 4: place(wcscat(a, b)); break;
      case 5: place(wcsncat(a, b, count)); break;
      case 6: place(wmemcpy(a, b, count)); break;
      case 7: place(wmemmove(a + count % 5, a + round % 5, count)); break;
      case 8: place(wmemset(a, letter, count)); break;
      case 9: place(wcstok(a, L"-b", &rest)), place(wcstok(0, L"-", &rest)); break;
    }
    note_bytes(a, sizeof a);
  }
}
