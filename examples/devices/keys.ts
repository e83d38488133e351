// The keys of a keyboard, a barcode scanner or a gpio-keys button, through evdev.
import { type CharacterDevice, ioctlRequest } from "@pendant/hal";

// From linux/input.h, on a 64-bit system. An event is a time, a type, a code and a value.
const EVENT_SIZE = 24;
const [TYPE, CODE, VALUE] = [16, 18, 20];
const [EV_SYN, EV_KEY, SYN_DROPPED] = [0, 1, 3];
const NAME_SIZE = 256;
const EVIOCGNAME = ioctlRequest("read", "E", 0x06, NAME_SIZE);
const EVIOCGRAB = ioctlRequest("write", "E", 0x90, 4);

/** What a key did, or that the kernel has dropped events which were not read in time. */
export type KeyEvent =
  | { readonly action: "release" | "press" | "repeat"; readonly code: number }
  | { readonly action: "lost" };

/** Keeps the device's events from other programs until it is closed, and gives its name. */
export function grab(device: CharacterDevice): string {
  device.ioctl(EVIOCGRAB, 1);
  const name = new Uint8Array(NAME_SIZE);
  const length = device.ioctl(EVIOCGNAME, name);
  return new TextDecoder().decode(name.subarray(0, length - 1));
}

/** Waits for the next key event. A cancel loses none, since each read takes just one. */
export async function nextKey(device: CharacterDevice): Promise<KeyEvent> {
  for (;;) {
    const event = new DataView((await device.read(EVENT_SIZE)).buffer);
    const [type, code] = [event.getUint16(TYPE, true), event.getUint16(CODE, true)];
    if (type === EV_SYN && code === SYN_DROPPED) return { action: "lost" };
    if (type !== EV_KEY) continue;
    return { action: (["release", "press", "repeat"] as const)[event.getInt32(VALUE, true)], code };
  }
}
