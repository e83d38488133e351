import type { Steps } from "../steps.ts";
import { Struct } from "../sys/struct.ts";
import { type DeviceFile, openDeviceFile, openErrors } from "../sys/device-file.ts";
import { KernelBus } from "../bus/kernel-bus.ts";
import { check } from "../errors.ts";
import { O_RDONLY } from "../sys/constants.ts";
import { ERRNO } from "../sys/errno.ts";
import * as abi from "./abi.ts";
import { type Adapter, lengthOf, type Transaction } from "./adapter.ts";
import type { SmbusCommand } from "./smbus.ts";

const OPEN_ERRORS = openErrors(
  "an I2C bus",
  "Enable the bus in the board's configuration, and run `modprobe i2c-dev`.",
);

/** Opens an adapter through the kernel's i2c-dev driver. */
export function openAdapter(path: string): Adapter {
  return openDeviceFile(path, OPEN_ERRORS, (file) => {
    const functions = new Struct(8);
    check(file.sys.ioctl(file.fd, abi.I2C_FUNCS, functions.bytes), "open", path, OPEN_ERRORS);
    return new KernelAdapter(file, functions.u32(0));
  });
}

class KernelAdapter extends KernelBus implements Adapter {
  readonly functions: number;

  constructor(file: DeviceFile, functions: number) {
    super(file);
    this.functions = functions;
  }

  *transact(transaction: Transaction): Steps<Uint8Array[] | number | "claimed"> {
    const { operation, smbus, target: { address, tenBit, force } } = transaction;
    const { sys, fd, path } = this.file;
    this.checkOpen(operation);
    // I2C_RDWR needs no selection, but nor would it notice that a driver has claimed the chip.
    check(sys.ioctl(fd, abi.I2C_TENBIT, Number(tenBit)), operation, path);
    const result = sys.ioctl(fd, force ? abi.I2C_SLAVE_FORCE : abi.I2C_SLAVE, address);
    if (result === -ERRNO.EBUSY) return "claimed";
    check(result, operation, path);
    const reads = yield* (smbus ? this.command(operation, smbus) : this.exchange(transaction));
    // Most adapters mean by ENODEV that they have gone, but some that the chip is absent.
    return reads === -ERRNO.ENODEV && this.isPresent() ? -ERRNO.ENXIO : reads;
  }

  private *exchange({ operation, target, messages }: Transaction): Steps<Uint8Array[] | number> {
    const { i2c_rdwr_ioctl_data: head, i2c_msg: msg } = abi;
    let end = head.sizeof + messages.length * msg.sizeof;
    const struct = new Struct(messages.reduce((sum: number, each) => sum + lengthOf(each), end));
    struct.setPointer(head.msgs, head.sizeof);
    struct.setU32(head.nmsgs, messages.length);
    const reads: [start: number, end: number][] = [];
    messages.forEach((message, index) => {
      const at = head.sizeof + index * msg.sizeof;
      const isRead = typeof message === "number";
      const flags = (isRead ? abi.I2C_M_RD : 0) | (target.tenBit ? abi.I2C_M_TEN : 0);
      struct.setU16(at + msg.addr, target.address);
      struct.setU16(at + msg.flags, flags);
      struct.setU16(at + msg.len, lengthOf(message));
      struct.setPointer(at + msg.buf, end);
      if (isRead) reads.push([end, end + message]);
      else struct.bytes.set(message, end);
      end += lengthOf(message);
    });
    const reply = yield* this.ioctl(operation, abi.I2C_RDWR, struct);
    if (reply.result < 0) return reply.result;
    // An adapter may report a transaction that broke off by counting fewer messages.
    if (reply.result < messages.length) return -ERRNO.EIO;
    return reads.map((range) => reply.bytes.slice(...range));
  }

  private *command(operation: string, smbus: SmbusCommand): Steps<Uint8Array[] | number> {
    const { size, command, data } = smbus;
    const head = abi.i2c_smbus_ioctl_data;
    const isRead = typeof data === "number";
    const struct = new Struct(head.sizeof + abi.i2c_smbus_data.sizeof);
    struct.bytes[head.read_write] = isRead ? abi.I2C_SMBUS_READ : abi.I2C_SMBUS_WRITE;
    struct.bytes[head.command] = command;
    struct.setU32(head.size, size);
    struct.setPointer(head.data, head.sizeof);
    let start: number = head.sizeof;
    if (size === abi.I2C_SMBUS_I2C_BLOCK_DATA) struct.bytes[start++] = lengthOf(data);
    if (!isRead) struct.bytes.set(data, start);
    const reply = yield* this.ioctl(operation, abi.I2C_SMBUS, struct);
    if (reply.result < 0) return reply.result;
    if (!isRead) return [];
    const isShort = start > head.sizeof && reply.bytes[head.sizeof] < data;
    return isShort ? -ERRNO.EIO : [reply.bytes.slice(start, start + data)];
  }

  private isPresent(): boolean {
    const { sys, path } = this.file;
    const fd = sys.open(path, O_RDONLY);
    if (fd >= 0) sys.close(fd);
    return fd >= 0;
  }
}
