/* What QEMU's micro:bit, LM3S6965 and MPS2 boards all have. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
