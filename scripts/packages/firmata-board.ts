import type { Pty } from "@pendant/hal";

const [DIGITAL, REPORT_ANALOG, ANALOG] = [0x90, 0xc0, 0xe0];
const [SYSEX, PIN_MODE, END, VERSION] = [0xf0, 0xf4, 0xf7, 0xf9];
const NONE = 0x7f;

const FIRMWARE = [SYSEX, 0x79, 2, 5, ...[..."Script"].flatMap((c) => [c.charCodeAt(0), 0]), END];
/** By query: pins 0 and 1 are digital, and pin 2 is the analog input 0, of ten bits. */
const ANSWERS: Record<number, number[]> = {
  0x6b: [SYSEX, 0x6c, 0, 1, 1, 1, NONE, 0, 1, 1, 1, NONE, 2, 10, NONE, END],
  0x69: [SYSEX, 0x6a, NONE, NONE, 0, END],
};

/** Plays a Firmata board whose sensor reads 723. Gives the first levels that its outputs are set to. */
export async function playBoard(device: Pty): Promise<number> {
  const take = async (length: number): Promise<Uint8Array> =>
    (await device.readExact(length) as { data: Uint8Array }).data;
  const send = (...bytes: number[]): PromiseLike<unknown> => device.write(Uint8Array.from(bytes));
  for (;;) {
    const [command] = await take(1);
    if (command === VERSION) await send(VERSION, 2, 5, ...FIRMWARE);
    else if (command === PIN_MODE) await take(2);
    else if (command === DIGITAL) return (await take(2))[0];
    else if (command === REPORT_ANALOG) {
      if ((await take(1))[0] === 1) await send(ANALOG, 723 & 0x7f, 723 >> 7);
    } else if (command === SYSEX) {
      const { data } = await device.readUntil(Uint8Array.of(END)) as { data: Uint8Array };
      await send(...ANSWERS[data[0]] ?? []);
    } else throw new Error(`The board does not know the command ${command}.`);
  }
}
