// This brings the pool's serving side into the module's bundle.
import "@pendant/task/worker";

export const shout = (text) => text.toUpperCase();
export const sensor = () => ({ read: () => new TextEncoder().encode("21.5\n") });
