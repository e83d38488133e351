import { Block } from "../bus/block.ts";
import { type DeviceFile, openDevice, openMeanings } from "../bus/device-file.ts";
import { KernelWire } from "../bus/kernel-wire.ts";
import type { Steps } from "../bus/shared-bus.ts";
import { check } from "../errors.ts";
import { O_RDONLY } from "../sys/constants.ts";
import { ERRNO } from "../sys/errno.ts";
import * as abi from "./abi.ts";
import { type Adapter, lengthOf, type Target, type Transaction } from "./adapter.ts";
import type { SmbusCommand } from "./smbus.ts";

const OPENING = openMeanings(
  "an I2C bus",
  "Enable the bus in the board's configuration, and run `modprobe i2c-dev`.",
);

/** Opens an adapter through the kernel's i2c-dev driver. */
export function openAdapter(path: string): Adapter {
  return openDevice(path, OPENING, (file) => {
    const functions = new Block(8);
    check(file.sys.ioctl(file.fd, abi.I2C_FUNCS, functions.bytes), "open", path, OPENING);
    return new KernelAdapter(file, functions.u32(0));
  });
}

class KernelAdapter extends KernelWire implements Adapter {
  readonly functions: number;

  constructor(file: DeviceFile, functions: number) {
    super(file);
    this.functions = functions;
  }

  // I2C_RDWR needs no selection, but nor would it notice that a driver has claimed the chip.
  select(operation: string, { address, tenBit, force }: Target): "free" | "claimed" {
    this.checkOpen(operation);
    const { sys, fd, path } = this.file;
    check(sys.ioctl(fd, abi.I2C_TENBIT, Number(tenBit)), operation, path);
    const result = sys.ioctl(fd, force ? abi.I2C_SLAVE_FORCE : abi.I2C_SLAVE, address);
    if (result === -ERRNO.EBUSY) return "claimed";
    check(result, operation, path);
    return "free";
  }

  *transact(transaction: Transaction): Steps<Uint8Array[] | number> {
    const { operation, smbus } = transaction;
    const reads = yield* (smbus ? this.command(operation, smbus) : this.exchange(transaction));
    // Most adapters mean by ENODEV that they have gone, but some that the chip is absent.
    return reads === -ERRNO.ENODEV && this.isPresent() ? -ERRNO.ENXIO : reads;
  }

  private *exchange({ operation, target, messages }: Transaction): Steps<Uint8Array[] | number> {
    const { i2c_rdwr_ioctl_data: head, i2c_msg: msg } = abi;
    let end = head.sizeof + messages.length * msg.sizeof;
    const block = new Block(messages.reduce((sum: number, each) => sum + lengthOf(each), end));
    block.setPointer(head.msgs, head.sizeof);
    block.setU32(head.nmsgs, messages.length);
    const reads: [start: number, end: number][] = [];
    messages.forEach((message, index) => {
      const at = head.sizeof + index * msg.sizeof;
      const isRead = typeof message === "number";
      const flags = (isRead ? abi.I2C_M_RD : 0) | (target.tenBit ? abi.I2C_M_TEN : 0);
      block.setU16(at + msg.addr, target.address);
      block.setU16(at + msg.flags, flags);
      block.setU16(at + msg.len, lengthOf(message));
      block.setPointer(at + msg.buf, end);
      if (isRead) reads.push([end, end + message]);
      else block.bytes.set(message, end);
      end += lengthOf(message);
    });
    const reply = yield* this.ioctl(operation, block.toIoctl(abi.I2C_RDWR));
    if (reply.result < 0) return reply.result;
    // An adapter may report a transaction that broke off by counting fewer messages.
    if (reply.result < messages.length) return -ERRNO.EIO;
    return reads.map((range) => reply.block.slice(...range));
  }

  private *command(operation: string, smbus: SmbusCommand): Steps<Uint8Array[] | number> {
    const { size, command, data } = smbus;
    const head = abi.i2c_smbus_ioctl_data;
    const isRead = typeof data === "number";
    const block = new Block(head.sizeof + abi.i2c_smbus_data.sizeof);
    block.bytes[head.read_write] = isRead ? abi.I2C_SMBUS_READ : abi.I2C_SMBUS_WRITE;
    block.bytes[head.command] = command;
    block.setU32(head.size, size);
    block.setPointer(head.data, head.sizeof);
    let start: number = head.sizeof;
    if (size === abi.I2C_SMBUS_I2C_BLOCK_DATA) block.bytes[start++] = lengthOf(data);
    if (!isRead) block.bytes.set(data, start);
    const reply = yield* this.ioctl(operation, block.toIoctl(abi.I2C_SMBUS));
    if (reply.result < 0) return reply.result;
    if (!isRead) return [];
    const isShort = start > head.sizeof && reply.block[head.sizeof] < data;
    return isShort ? -ERRNO.EIO : [reply.block.slice(start, start + data)];
  }

  private isPresent(): boolean {
    const { sys, path } = this.file;
    const fd = sys.open(path, O_RDONLY);
    if (fd >= 0) sys.close(fd);
    return fd >= 0;
  }
}
