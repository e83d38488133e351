// A compiled program has no files to load the pool's serving side from, so it is bundled here.
import "@pendant/task/worker";

export function shout(text: string): string {
  return text.toUpperCase();
}
