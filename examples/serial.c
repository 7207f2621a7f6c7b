/* Firmware that collects received bytes in an interrupt, and hands them on in its main loop. */
#include <stdint.h>

#define UART_DATA (*(volatile uint32_t *)0x40013804)
#define DISABLE_INTERRUPTS() __asm__ volatile("csrci mstatus, 8" ::: "memory")
#define ENABLE_INTERRUPTS() __asm__ volatile("csrsi mstatus, 8" ::: "memory")

enum { SIZE = 4, EXTERNAL_INTERRUPT = 1 << 11 };

uint32_t count;
uint8_t pending[SIZE];

/* When the buffer is full, it drops all that is in it. */
__attribute__((interrupt("machine"), aligned(4))) void on_receive(void) {
  uint8_t byte = UART_DATA;
  if (count == SIZE) count = 0;
  else pending[count++] = byte;
}

__attribute__((noinline)) uint8_t take(void) {
  return pending[--count];
}

int main(void) {
  __asm__ volatile("csrw mtvec, %0; csrs mie, %1" : : "r"(on_receive), "r"(EXTERNAL_INTERRUPT));
  for (;;) {
    ENABLE_INTERRUPTS();
#ifdef FIXED
    DISABLE_INTERRUPTS();
#endif
    if (count > 0) {
      DISABLE_INTERRUPTS();
      UART_DATA = take();
    }
  }
}

extern uint32_t bss_start[], bss_end[];

void reset(void) {
  for (uint32_t *word = bss_start; word < bss_end; word++) *word = 0;
  main();
}

__asm__(".section .init, \"ax\"\n.globl _start\n_start: la sp, stack_top\nj reset\n.text");
