import { Lines } from "./request.ts";
import { checkLevel, checkLevels } from "./settings.ts";
import type { DigitalOutput, DigitalOutputs, Level } from "./types.ts";

/** The one `DigitalOutput`, over a real or a simulated chip. */
export class Output extends Lines implements DigitalOutput {
  private level: boolean = this.request.settings.initial![0];

  write(level: Level): void {
    const checked = checkLevel(level);
    this.request.write([checked]);
    this.level = checked;
  }

  toggle(): void {
    this.write(!this.level);
  }

  read(): boolean {
    return this.request.read()[0];
  }
}

/** The one `DigitalOutputs`, over a real or a simulated chip. */
export class Outputs extends Lines implements DigitalOutputs {
  write(levels: readonly Level[]): void {
    this.request.write(checkLevels(levels, this.request.lines.size));
  }

  read(): boolean[] {
    return this.request.read();
  }
}
