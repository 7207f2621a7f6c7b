MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 20K
}
SECTIONS {
  .text : { *(.init) *(.text*) *(.rodata* .srodata*) } > FLASH
  .bss : { bss_start = .; *(.sbss* .bss*) . = ALIGN(4); bss_end = .; } > RAM
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
