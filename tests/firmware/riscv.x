/* QEMU's `virt` machine starts at the bottom of its RAM, which comes zeroed. */
ENTRY(_start)
SECTIONS {
  .text 0x80000000 : { KEEP(*(.text.boot)) *(.text*) }
  .data : { *(.*rodata*) *(.*data*) }
  .bss : { *(.*bss*) . = ALIGN(16) + 8K; stack_end = .; }
  /DISCARD/ : { *(.eh_frame) }
}
