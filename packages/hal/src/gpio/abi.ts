// From linux/gpio.h, under the kernel's names. A test compiles them against it.
import { ioctlRequest } from "../sys/constants.ts";

export const GPIO_MAX_NAME_SIZE = 32;
export const GPIO_V2_LINES_MAX = 64;

export const GPIO_V2_LINE_FLAG_USED = 0x1;
export const GPIO_V2_LINE_FLAG_ACTIVE_LOW = 0x2;
export const GPIO_V2_LINE_FLAG_INPUT = 0x4;
export const GPIO_V2_LINE_FLAG_OUTPUT = 0x8;
export const GPIO_V2_LINE_FLAG_EDGE_RISING = 0x10;
export const GPIO_V2_LINE_FLAG_EDGE_FALLING = 0x20;
export const GPIO_V2_LINE_FLAG_OPEN_DRAIN = 0x40;
export const GPIO_V2_LINE_FLAG_OPEN_SOURCE = 0x80;
export const GPIO_V2_LINE_FLAG_BIAS_PULL_UP = 0x100;
export const GPIO_V2_LINE_FLAG_BIAS_PULL_DOWN = 0x200;
export const GPIO_V2_LINE_FLAG_BIAS_DISABLED = 0x400;

export const GPIO_V2_LINE_ATTR_ID_OUTPUT_VALUES = 2;
export const GPIO_V2_LINE_ATTR_ID_DEBOUNCE = 3;
export const GPIO_V2_LINE_EVENT_RISING_EDGE = 1;

export const gpiochip_info = { sizeof: 68, name: 0, label: 32, lines: 64 } as const;
export const gpio_v2_line_values = { sizeof: 16, bits: 0, mask: 8 } as const;
export const gpio_v2_line_attribute = {
  sizeof: 16,
  id: 0,
  values: 8,
  debounce_period_us: 8,
} as const;
export const gpio_v2_line_config_attribute = { sizeof: 24, attr: 0, mask: 16 } as const;
export const gpio_v2_line_config = { sizeof: 272, flags: 0, num_attrs: 8, attrs: 32 } as const;
export const gpio_v2_line_request = {
  sizeof: 592,
  offsets: 0,
  consumer: 256,
  config: 288,
  num_lines: 560,
  event_buffer_size: 564,
  fd: 588,
} as const;
export const gpio_v2_line_info = {
  sizeof: 256,
  name: 0,
  consumer: 32,
  offset: 64,
  flags: 72,
} as const;
export const gpio_v2_line_event = {
  sizeof: 48,
  timestamp_ns: 0,
  id: 8,
  offset: 12,
  seqno: 16,
} as const;

export const GPIO_GET_CHIPINFO_IOCTL: number = ioctlRequest("read", 0xb4, 1, gpiochip_info.sizeof);
export const GPIO_V2_GET_LINEINFO_IOCTL: number = both(0x05, gpio_v2_line_info);
export const GPIO_V2_GET_LINE_IOCTL: number = both(0x07, gpio_v2_line_request);
export const GPIO_V2_LINE_GET_VALUES_IOCTL: number = both(0x0e, gpio_v2_line_values);
export const GPIO_V2_LINE_SET_VALUES_IOCTL: number = both(0x0f, gpio_v2_line_values);

/** From asm-generic/ioctls.h: makes a descriptor non-blocking. */
export const FIONBIO = 0x5421;

function both(number: number, argument: { sizeof: number }): number {
  return ioctlRequest("both", 0xb4, number, argument.sizeof);
}
