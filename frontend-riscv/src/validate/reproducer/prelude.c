typedef __UINTPTR_TYPE__ word;
struct pair { word low, high; };
/* Where the counterexample has some memory, and where this program has it. */
struct place { word from; void *to; word size; };
extern const struct place places[];

static word moved(word address) {
  for (const struct place *it = places; it->size; it++)
    if (address - it->from < it->size) return (word)it->to + (address - it->from);
  return address;
}

static word unmoved(word address) {
  for (const struct place *it = places; it->size; it++)
    if (address - (word)it->to < it->size) return it->from + (address - (word)it->to);
  return address;
}

#define BYTE(address) (*(volatile unsigned char *)(address))
#define WORD(address) (*(volatile word *)(address))

static void system_call(word number, word a, const void *b, word c) {
  register word a7 __asm__("a7") = number, a0 __asm__("a0") = a, a1 __asm__("a1") = (word)b,
                a2 __asm__("a2") = c;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a7), "r"(a1), "r"(a2) : "memory");
}

static void say(const char *text) {
  for (; *text; text++) system_call(64, 1, text, 1);
}

static void show(const char *name, unsigned long long value) {
  char digits[] = " = 0x0000000000000000\n";
  for (int at = 20; value; value >>= 4) digits[at--] = "0123456789abcdef"[value & 15];
  say(name), say(digits);
}

static void finish(void) { system_call(93, 0, 0, 0); }
