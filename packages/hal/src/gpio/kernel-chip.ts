import process from "node:process";
import { Struct } from "../sys/struct.ts";
import { type DeviceFile, openDeviceFile, openErrors } from "../sys/device-file.ts";
import { check, DeviceError } from "../errors.ts";
import { ERRNO } from "../sys/errno.ts";
import * as abi from "./abi.ts";
import { type ChipDriver, EDGE_CAPACITY, type LineDriver } from "./driver.ts";
import { adoptLines, toBits } from "./kernel-lines.ts";
import type { LineSettings } from "./settings.ts";
import type { GpioLineInfo } from "./types.ts";

const OPEN_ERRORS = openErrors("a GPIO chip", "See listGpioChips() for those that there are.");
const NAME = abi.GPIO_MAX_NAME_SIZE;

const BIASES = {
  "pull-up": abi.GPIO_V2_LINE_FLAG_BIAS_PULL_UP,
  "pull-down": abi.GPIO_V2_LINE_FLAG_BIAS_PULL_DOWN,
  "none": abi.GPIO_V2_LINE_FLAG_BIAS_DISABLED,
};
const EDGES = {
  both: abi.GPIO_V2_LINE_FLAG_EDGE_RISING | abi.GPIO_V2_LINE_FLAG_EDGE_FALLING,
  rising: abi.GPIO_V2_LINE_FLAG_EDGE_RISING,
  falling: abi.GPIO_V2_LINE_FLAG_EDGE_FALLING,
  none: 0,
};
const DRIVES = {
  "push-pull": 0,
  "open-drain": abi.GPIO_V2_LINE_FLAG_OPEN_DRAIN,
  "open-source": abi.GPIO_V2_LINE_FLAG_OPEN_SOURCE,
};

/** A chip, through version 2 of the kernel's GPIO character device. */
export class KernelChip implements ChipDriver {
  readonly path: string;
  /** The kernel's name for it, such as "gpiochip0", whatever link led here. */
  readonly name: string;
  readonly label: string;
  readonly lineCount: number;
  private readonly file: DeviceFile;

  /** Opens the chip at `path`. */
  static open(path: string): KernelChip {
    return openDeviceFile(path, OPEN_ERRORS, (file) => new KernelChip(file));
  }

  private constructor(file: DeviceFile) {
    const { sys, fd, path } = file;
    const field = abi.gpiochip_info;
    const info = new Struct(field.sizeof);
    check(sys.ioctl(fd, abi.GPIO_GET_CHIPINFO_IOCTL, info.bytes), "open", path, OPEN_ERRORS);
    this.file = file;
    this.path = path;
    this.name = info.text(field.name, NAME);
    this.label = info.text(field.label, NAME);
    this.lineCount = info.u32(field.lines);
    if (this.lineCount > 0 && this.lineInfo(0) === -ERRNO.EINVAL) {
      const reason = "this kernel's GPIO interface is too old. It needs Linux 5.10 or later.";
      throw new DeviceError({ kind: "unsupported", operation: "open", path, reason });
    }
  }

  lineInfo(offset: number): GpioLineInfo | number {
    const field = abi.gpio_v2_line_info;
    const info = new Struct(field.sizeof);
    info.setU32(field.offset, offset);
    const result = this.file.sys.ioctl(this.file.fd, abi.GPIO_V2_GET_LINEINFO_IOCTL, info.bytes);
    if (result < 0) return result;
    const flags = info.u32(field.flags);
    const isUsed = (flags & abi.GPIO_V2_LINE_FLAG_USED) !== 0;
    return {
      offset,
      name: info.text(field.name, NAME) || undefined,
      holder: isUsed ? info.text(field.consumer, NAME) || "kernel" : undefined,
      direction: flags & abi.GPIO_V2_LINE_FLAG_OUTPUT ? "output" : "input",
    };
  }

  request(offsets: readonly number[], settings: LineSettings): LineDriver | number {
    const field = abi.gpio_v2_line_request;
    const request = new Struct(field.sizeof);
    offsets.forEach((offset, index) => request.setU32(field.offsets + 4 * index, offset));
    const holder = settings.holder ?? `pendant:${process.pid}`;
    request.bytes.set(new TextEncoder().encode(holder), field.consumer);
    request.setU32(field.num_lines, offsets.length);
    request.setU32(field.event_buffer_size, EDGE_CAPACITY);
    request.bytes.set(toConfig(settings, offsets.length).bytes, field.config);
    const result = this.file.sys.ioctl(this.file.fd, abi.GPIO_V2_GET_LINE_IOCTL, request.bytes);
    if (result < 0) return result;
    return adoptLines(
      { ...this.file, fd: this.file.sys.adopt(request.u32(field.fd)) },
      offsets.length,
    );
  }

  close(): void {
    this.file.sys.close(this.file.fd);
  }
}

function toConfig(settings: LineSettings, lineCount: number): Struct {
  const { activeLow, bias, edges, drive, initial, debounceMicroseconds } = settings;
  const { gpio_v2_line_config: field, gpio_v2_line_attribute: attribute } = abi;
  const config = new Struct(field.sizeof);
  config.setU32(
    field.flags,
    (initial ? abi.GPIO_V2_LINE_FLAG_OUTPUT : abi.GPIO_V2_LINE_FLAG_INPUT) |
      (activeLow ? abi.GPIO_V2_LINE_FLAG_ACTIVE_LOW : 0) |
      (bias ? BIASES[bias] : 0) | EDGES[edges] | DRIVES[drive],
  );
  if (initial) {
    config.setU32(field.attrs + attribute.id, abi.GPIO_V2_LINE_ATTR_ID_OUTPUT_VALUES);
    config.setU64(field.attrs + attribute.values, toBits(initial));
  } else if (debounceMicroseconds > 0) {
    config.setU32(field.attrs + attribute.id, abi.GPIO_V2_LINE_ATTR_ID_DEBOUNCE);
    config.setU32(field.attrs + attribute.debounce_period_us, debounceMicroseconds);
  } else return config;
  config.setU32(field.num_attrs, 1);
  config.setU64(
    field.attrs + abi.gpio_v2_line_config_attribute.mask,
    (1n << BigInt(lineCount)) - 1n,
  );
  return config;
}
