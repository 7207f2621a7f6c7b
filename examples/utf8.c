/* Two validators of UTF-8, one from the rules and one from a table. See docs/riscv.md. */
#include <stdbool.h>
#include <stdint.h>

#ifndef LENGTH
#define LENGTH 256
#endif

/* By the rules: how many bytes the character still needs, and the range of the next. */
struct rules {
  uint8_t needed, least, most;
  bool is_broken;
};

static void step_by_rules(struct rules *at, uint8_t byte) {
  if (at->needed > 0) {
    at->is_broken |= byte < at->least || byte > at->most;
    at->needed--, at->least = 0x80, at->most = 0xbf;
  } else if (byte >= 0xf5 || (byte >= 0x80 && byte <= 0xc1)) {
    at->is_broken = true;
  } else if (byte >= 0x80) {
    at->needed = byte >= 0xf0 ? 3 : byte >= 0xe0 ? 2 : 1;
    at->least = byte == 0xe0 ? 0xa0 : byte == 0xf0 ? 0x90 : 0x80;
    at->most = byte == 0xed ? 0x9f : byte == 0xf4 ? 0x8f : 0xbf;
  }
}

enum state { BROKEN, WHOLE, NEEDS_1, NEEDS_2, NEEDS_3, AFTER_E0, AFTER_ED, AFTER_F0, AFTER_F4 };

static const uint8_t next[][256] = {
    [WHOLE] = {[0x00 ... 0x7f] = WHOLE, [0xc2 ... 0xdf] = NEEDS_1, [0xe0] = AFTER_E0,
               [0xe1 ... 0xec] = NEEDS_2, [0xed] = AFTER_ED, [0xee ... 0xef] = NEEDS_2,
               [0xf0] = AFTER_F0, [0xf1 ... 0xf3] = NEEDS_3, [0xf4] = AFTER_F4},
    [NEEDS_1] = {[0x80 ... 0xbf] = WHOLE},
    [NEEDS_2] = {[0x80 ... 0xbf] = NEEDS_1},
    [NEEDS_3] = {[0x80 ... 0xbf] = NEEDS_2},
    [AFTER_E0] = {[0xa0 ... 0xbf] = NEEDS_1},
    [AFTER_ED] = {[0x80 ... 0x9f] = NEEDS_1},
    [AFTER_F0] = {[0x90 ... 0xbf] = NEEDS_2},
    [AFTER_F4] = {[0x80 ... 0x8f] = NEEDS_2},
};

uint8_t text[LENGTH];

/* Whether both say the same of `text`. */
bool validators_agree(void) {
  struct rules by_rules = {0};
  enum state by_table = WHOLE;
  for (int i = 0; i < LENGTH; i++) {
    step_by_rules(&by_rules, text[i]);
    by_table = next[by_table][text[i]];
  }
  return (by_table == WHOLE) == (!by_rules.is_broken && by_rules.needed == 0);
}

int main(void) { return !validators_agree(); }
