/* Fits both boards. The image has no writable data, so the RAM is all stack. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 256K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : { *(.data*) *(.bss*) } > RAM
  ASSERT(SIZEOF(.data) == 0, "the image has writable data")
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
