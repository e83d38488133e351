import { DeviceError, type SerialPort } from "@pendant/hal";
import type { Line } from "@pendant/streams";
import { channel, CLOSED, type Receiver, type Sender } from "@pendant/sync";
import { fromPromise, scope, type Task } from "@pendant/task";
import type { MqttClient } from "mqtt";

/** How many lines may await the broker's acknowledgement. MQTT.js would queue without limit. */
export const WINDOW = 64;
/** More than a port reads ahead. It ends the last look at a device that never pauses. */
const MAX_LEFT_OVER = 256 * 1024;

/**
 * Publishes each whole line of `port` at least once, and closes the port. While the broker is
 * away, it stops reading.
 *
 * Cancel safety: the lines that the port has read are published and acknowledged first, for as
 * long as the grace period allows.
 * @throws {DeviceError} if the port is unplugged, once the lines before that are acknowledged.
 */
export function bridge(port: SerialPort, client: MqttClient, topic: string): Task<void> {
  return scope(function* (s) {
    const lines = channel<Line>(WINDOW);
    using sender = lines.sender;
    s.spawn(publish(lines.receiver, client, topic), { drain: true });
    try {
      yield* read(port, sender);
    } catch (error) {
      // The publisher throws it after the last line, however long the broker takes.
      sender.close(error);
    }
  });
}

function read(port: SerialPort, sender: Sender<Line>): Task<void> {
  return scope(function* (s) {
    s.defer(function* () {
      for (const line of closeAndTakeRest(port)) yield* sender.send(line);
    });
    for (;;) {
      // Room first, so that a cancel never finds a line in hand.
      using room = yield* sender.reserve();
      const line = yield* port.readLine();
      if (line.status !== "data") return;
      room?.commit(line);
    }
  });
}

function* publish(lines: Receiver<Line>, client: MqttClient, topic: string): Task<void> {
  using receiver = lines;
  for (let batch; (batch = yield* receiver.receiveMany(WINDOW)) !== CLOSED;) {
    const whole = batch.filter((line) => !line.fragment);
    if (whole.length < batch.length) console.error("Skipped a line that is too long or cut off.");
    // At QoS 1 each settles on its acknowledgement. MQTT.js sends it again after a reconnect.
    const acknowledgements = whole.map(({ data }) => client.publishAsync(topic, data, { qos: 1 }));
    yield* fromPromise(Promise.all(acknowledgements));
  }
}

/** A port reads ahead, so on a cancel it may hold lines that nobody has asked for yet. */
function closeAndTakeRest(port: SerialPort): Line[] {
  const rest: Line[] = [];
  try {
    for (let line, size = 0; size < MAX_LEFT_OVER; size += line.data.length + 1) {
      if ((line = port.tryReadLine()).status !== "data") break;
      rest.push(line);
    }
  } catch (error) {
    // An unplug is thrown after the lines that came before it.
    if (!(error instanceof DeviceError)) throw error;
  }
  port.abort();
  return rest;
}
