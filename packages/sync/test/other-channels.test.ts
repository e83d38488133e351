import assert from "node:assert/strict";
import { test } from "node:test";
import { PENDING } from "@pendant/futures";
import { broadcast, CLOSED, EMPTY, oneshot, timeoutOrClosed, watch } from "@pendant/sync";
import { BOOM, poll, refuses, Resource, Waiter, waiters, woken } from "./support.ts";

test("a oneshot keeps its value through a dropped receive, and delivers it once", () => {
  const { sender, receiver } = oneshot();
  const dropped = new Waiter(receiver.receive());
  assert.equal(sender.send("reply"), true);
  dropped.drop();
  sender[Symbol.dispose]();
  assert.deepEqual([poll(receiver.receive()), receiver.tryReceive()], ["reply", CLOSED]);
  refuses(() => sender.send("again"), /sends once.*channel\(\)/);
});

test("a oneshot that is closed without a value never strands its receiver", () => {
  const [quiet, failing] = [oneshot(), oneshot()];
  const [a, b] = waiters(quiet.receiver.receive(), failing.receiver.receive());
  quiet.sender[Symbol.dispose]();
  failing.sender.close(BOOM);
  assert.equal(a.result(), CLOSED);
  assert.throws(() => b.result(), BOOM);
});

test("a oneshot's sender can tell that nobody is listening", () => {
  const { sender, receiver } = oneshot();
  receiver.close();
  assert.deepEqual([sender.isClosed, sender.send(1)], [true, false]);
});

test("a broadcast reaches each subscriber from the moment it subscribed", () => {
  const news = broadcast(4);
  assert.equal(news.send("unheard"), 0);
  const early = news.subscribe();
  news.send("a");
  const late = new Waiter(news.subscribe().receive());
  assert.equal(news.send("b"), 2);
  assert.deepEqual(poll(early.receiveMany()).map(({ value }) => value), ["a", "b"]);
  assert.deepEqual(late.result(), { value: "b", missed: 0 });
});

test("a slow subscriber is told how many values it missed, and holds up no other", () => {
  for (const capacity of [1, 3]) {
    const news = broadcast(capacity);
    const [slow, quick] = [news.subscribe(), news.subscribe()];
    const waiter = new Waiter(slow.receive());
    for (let value = 0; value < 10; value++) {
      news.send(value);
      assert.deepEqual(quick.tryReceive(), { value, missed: 0 });
    }
    assert.deepEqual(waiter.result(), { value: 10 - capacity, missed: 10 - capacity });
    for (let value = 11 - capacity; value < 10; value++) {
      assert.deepEqual(slow.tryReceive(), { value, missed: 0 });
    }
    assert.equal(slow.tryReceive(), EMPTY);
  }
});

test("a subscriber that closes is forgotten, and does not dispose the shared value", () => {
  const [news, value] = [broadcast(1), new Resource()];
  const subscriber = news.subscribe();
  news.send(value);
  subscriber.close();
  assert.deepEqual([news.subscriberCount, news.isClosed, value.disposals], [0, false, 0]);
});

test("subscribers of a closed broadcast drain it, and then learn why it closed", () => {
  const news = broadcast(2);
  const subscribers = [news.subscribe(), news.subscribe()];
  news.send("last");
  news.close(BOOM);
  assert.equal(news.send("late"), 0);
  for (const subscriber of subscribers) assert.equal(subscriber.tryReceive().value, "last");
  for (const each of [...subscribers, news.subscribe()]) {
    assert.throws(() => each.tryReceive(), BOOM);
  }
  refuses(() => broadcast(0), /whole number/);
});

test("a watcher sees the present value, and then only the latest", () => {
  const level = watch(1);
  const watcher = level.subscribe();
  assert.deepEqual([poll(watcher.receive()), watcher.tryReceive()], [1, EMPTY]);
  const waiter = new Waiter(watcher.receive());
  level.set(2);
  level.set(undefined);
  assert.deepEqual([waiter.result(), watcher.tryReceive()], [undefined, EMPTY]);
});

test("a watcher's dropped receive marks nothing as seen", () => {
  const level = watch(0);
  const watcher = level.subscribe();
  watcher.tryReceive();
  const [a, b, c] = waiters(watcher.receive(), watcher.receive(), watcher.receive());
  level.set(1);
  a.drop();
  assert.deepEqual([b.result(), c.result()], [1, PENDING]);
  level.set(2);
  assert.equal(c.result(), 2);
});

test("until waits for a value that passes its test", () => {
  const level = watch(0);
  assert.equal(poll(level.until((value) => value === 0)), 0);
  const [high, impossible] = waiters(level.until((value) => value > 5), level.until(() => false));
  level.set(3);
  assert.deepEqual([high.result(), woken(high)], [PENDING, "-"]);
  assert.equal(poll(timeoutOrClosed(level.until(() => false), 0)), CLOSED);
  level.set(7);
  level[Symbol.dispose]();
  assert.deepEqual([high.result(), impossible.result()], [7, CLOSED]);
});

test("a closed watch keeps its last value, and gives it before the end", async () => {
  const level = watch("first");
  level.set("last");
  level.close(BOOM);
  assert.deepEqual([level.set("late"), level.value], [false, "last"]);
  const seen = [];
  await assert.rejects(async () => {
    for await (const value of level.subscribe()) seen.push(value);
  }, BOOM);
  assert.deepEqual(seen, ["last"]);
});

test("until refuses a value in place of a test, and does not pass it at once", () => {
  for (const wrong of [undefined, "up"]) {
    assert.throws(() => watch("down").until(wrong), /needs a test/);
  }
});
