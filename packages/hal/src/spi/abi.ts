// From linux/spi/spidev.h and spi.h, under the kernel's names. A test compiles them against those.
import { ioctlRequest } from "../sys/constants.ts";

const SPI_IOC_MAGIC = 0x6b;
export const SPI_IOC_RD_MODE32: number = ioctlRequest("read", SPI_IOC_MAGIC, 5, 4);
export const SPI_IOC_WR_MODE32: number = ioctlRequest("write", SPI_IOC_MAGIC, 5, 4);
export const SPI_IOC_WR_BITS_PER_WORD: number = ioctlRequest("write", SPI_IOC_MAGIC, 3, 1);
export const SPI_IOC_WR_MAX_SPEED_HZ: number = ioctlRequest("write", SPI_IOC_MAGIC, 4, 4);

export const SPI_MODE_3 = 0x03;
export const SPI_CS_HIGH = 0x04;
export const SPI_LSB_FIRST = 0x08;
export const SPI_LOOP = 0x20;
export const SPI_NO_CS = 0x40;

export const spi_ioc_transfer = {
  sizeof: 32,
  tx_buf: 0,
  rx_buf: 8,
  len: 16,
  speed_hz: 20,
  delay_usecs: 24,
  bits_per_word: 26,
  cs_change: 27,
} as const;

export function SPI_IOC_MESSAGE(segments: number): number {
  return ioctlRequest("write", SPI_IOC_MAGIC, 0, segments * spi_ioc_transfer.sizeof);
}
