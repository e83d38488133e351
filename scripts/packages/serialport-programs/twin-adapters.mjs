// Tells apart two adapters that have no serial number.
import { listPorts, waitForPort } from "@pendant/hal";

for (const { path, byPath, usb: { location } } of await listPorts()) {
  const found = [await waitForPort({ location }), await waitForPort({ byPath })];
  console.log(path, location, byPath, found.every((port) => port.path === path));
}
