import type { Steps } from "../steps.ts";
import { Struct } from "../sys/struct.ts";
import { type DeviceFile, openDeviceFile, openErrors } from "../sys/device-file.ts";
import { KernelBus } from "../bus/kernel-bus.ts";
import { check, type ErrnoTable } from "../errors.ts";
import { LOCK_EX, LOCK_NB, O_RDONLY } from "../sys/constants.ts";
import type { Sys } from "../sys/sys.ts";
import * as abi from "./abi.ts";
import { checkPolarity } from "./polarity.ts";
import { ALREADY_OPEN, type Controller, DEFAULT_MAX_TRANSFER, OPERATION } from "./device.ts";
import type { Segment, Settings } from "./settings.ts";

const OPEN_ERRORS = openErrors(
  "an SPI device",
  "Enable SPI in the board's configuration, and bind the spidev driver to the chip select.",
);
const CHIP_SELECTS = { "active-low": 0, "active-high": abi.SPI_CS_HIGH, "none": abi.SPI_NO_CS };

/** Opens a chip through the kernel's spidev driver. */
export function openController(path: string, settings: Settings): Controller {
  return openDeviceFile(path, OPEN_ERRORS, (file) => {
    check(file.sys.flock(file.fd, LOCK_EX | LOCK_NB), "open", path, ALREADY_OPEN);
    const mode = new Struct();
    check(file.sys.ioctl(file.fd, abi.SPI_IOC_RD_MODE32, mode.bytes), "open", path, OPEN_ERRORS);
    return new KernelController(file, settings, modeBits(mode.u32(), settings));
  });
}

/** Keeps the bits that describe the board's wiring, such as three-wire and quad. */
function modeBits(current: number, { mode, lsbFirst, chipSelect }: Settings): number {
  const bits = current & ~(abi.SPI_MODE_3 | abi.SPI_LSB_FIRST | abi.SPI_LOOP) |
    mode | (lsbFirst ? abi.SPI_LSB_FIRST : 0);
  if (chipSelect === undefined) return bits;
  return bits & ~(abi.SPI_CS_HIGH | abi.SPI_NO_CS) | CHIP_SELECTS[chipSelect];
}

function readMaxTransfer(sys: Sys): number {
  const fd = sys.open("/sys/module/spidev/parameters/bufsiz", O_RDONLY);
  if (fd < 0) return DEFAULT_MAX_TRANSFER;
  const text = new Struct(16);
  sys.read(fd, text.bytes);
  sys.close(fd);
  return Number(text.text(0, 16)) || DEFAULT_MAX_TRANSFER;
}

class KernelController extends KernelBus implements Controller {
  readonly maxTransfer: number;
  private readonly settings: Settings;
  private readonly mode: number;

  constructor(file: DeviceFile, settings: Settings, mode: number) {
    super(file);
    this.maxTransfer = readMaxTransfer(file.sys);
    this.settings = settings;
    this.mode = mode;
  }

  // These calls wait for any other chip's transfer on the same controller, so they block too.
  override *start(): Steps<void> {
    yield* super.start();
    const { speed, bitsPerWord } = this.settings;
    const setMode = (mode: number): Steps<void> =>
      this.set(abi.SPI_IOC_WR_MODE32, mode, "this mode, bit order or chip select");
    yield* checkPolarity(this.file, this.settings.chipSelect, setMode);
    yield* setMode(this.mode);
    yield* this.set(abi.SPI_IOC_WR_BITS_PER_WORD, bitsPerWord, `words of ${bitsPerWord} bits`);
    yield* this.set(abi.SPI_IOC_WR_MAX_SPEED_HZ, speed, `a speed of ${speed} Hz`);
  }

  *transact(segments: readonly Segment[]): Steps<Uint8Array[] | number> {
    const field = abi.spi_ioc_transfer;
    let end = segments.length * field.sizeof;
    const struct = new Struct(segments.reduce((sum, { length }) => sum + length, end));
    const reads: [start: number, end: number][] = [];
    segments.forEach((segment, index) => {
      const at = index * field.sizeof;
      // The kernel copies the bytes out before it copies any in, so one place serves for both.
      if (segment.send !== undefined) {
        struct.setPointer(at + field.tx_buf, end);
        struct.bytes.set(segment.send, end);
      }
      if (segment.receives) {
        struct.setPointer(at + field.rx_buf, end);
        reads.push([end, end + segment.length]);
      }
      struct.setU32(at + field.len, segment.length);
      struct.setU32(at + field.speed_hz, segment.speed);
      struct.setU16(at + field.delay_usecs, segment.delayMicroseconds);
      struct.bytes[at + field.bits_per_word] = segment.bitsPerWord;
      struct.bytes[at + field.cs_change] = Number(segment.deselect);
      end += segment.length;
    });
    const reply = yield* this.ioctl(OPERATION, abi.SPI_IOC_MESSAGE(segments.length), struct);
    return reply.result < 0 ? reply.result : reads.map((range) => reply.bytes.slice(...range));
  }

  private *set(request: number, value: number, what: string): Steps<void> {
    const { result } = yield* this.ioctl("open", request, new Struct().setU32(0, value));
    const overrides: ErrnoTable = { EINVAL: ["unsupported", `the controller cannot do ${what}.`] };
    check(result, "open", this.path, overrides);
  }
}
