import assert from "node:assert/strict";
import { test } from "node:test";
import { join, never, OPENED, openingStamp, PENDING, select, timeout } from "@pendant/futures";
import { channel, CLOSED, EMPTY, timeoutOrClosed } from "@pendant/sync";
import { BOOM, poll, refuses, Resource, Waiter, waiters, woken } from "./support.ts";

function holding(capacity, ...items) {
  const ends = channel(capacity);
  for (const item of items) assert.ok(ends.sender.trySend(item));
  return ends;
}

function drain(receiver) {
  const items = [];
  while (receiver.size > 0) items.push(receiver.tryReceive());
  return items;
}

test("items come out in order, as the buffer grows, wraps and shrinks", () => {
  const { sender, receiver } = channel(Number.MAX_SAFE_INTEGER);
  let [sent, received] = [0, 0];
  for (const [sends, receives] of [[3, 2], [9, 5], [10_000, 10_005], [7, 7]]) {
    for (let i = 0; i < sends; i++) assert.equal(poll(sender.send(sent++)), true);
    for (let i = 0; i < receives; i++) assert.equal(poll(receiver.receive()), received++);
  }
  assert.equal(receiver.tryReceive(), EMPTY);
});

test("undefined is an item, so a channel can count signals", () => {
  const { receiver } = holding(2, undefined, undefined);
  assert.deepEqual([poll(receiver.receive()), receiver.tryReceive()], [undefined, undefined]);
  assert.equal(receiver.tryReceive(), EMPTY);
});

test("a capacity must be a whole number of at least 1", () => {
  for (const capacity of [0, -1, 1.5, NaN, Infinity, "4", undefined]) {
    refuses(() => channel(capacity), /capacity must be a whole number of at least 1/);
  }
});

test("a signal cannot be sent as an item", () => {
  const { sender, receiver } = channel(9);
  for (const signal of [CLOSED, EMPTY, PENDING]) {
    refuses(() => sender.send(signal), /is a signal.*Test for it/);
    refuses(() => sender.trySend(signal), /is a signal/);
    refuses(() => sender.tryReserve().commit(signal), /is a signal/);
  }
  assert.deepEqual([sender.trySend(Symbol.iterator), drain(receiver)], [true, [Symbol.iterator]]);
});

test("nothing moves until a future is polled", () => {
  const { sender, receiver } = holding(2, "a");
  sender.send("b").drop();
  receiver.receive().drop();
  sender.send("c");
  receiver.receive();
  assert.deepEqual(drain(receiver), ["a"]);
});

test("each item wakes one receiver, oldest first, and a newcomer cannot take it", () => {
  const { sender, receiver } = channel(4);
  const [a, b] = waiters(receiver.receive(), receiver.receive());
  assert.equal(a.future.pend(a.cx), PENDING);
  sender.trySend(1);
  assert.equal(receiver.tryReceive(), EMPTY);
  const c = new Waiter(receiver.receive());
  assert.deepEqual([woken(a, b, c), a.result()], ["x--", 1]);
  sender.trySend(2);
  assert.deepEqual([woken(b, c), b.result(), a.cx.wakes], ["x-", 2, 1]);
});

test("sends and reserves share one queue, and a newcomer cannot take their room", () => {
  const { sender, receiver } = holding(1, 0);
  const [a, b, c] = waiters(sender.send(1), sender.reserve(), sender.send(3));
  receiver.tryReceive();
  assert.deepEqual([sender.trySend(9), sender.tryReserve()], [false, undefined]);
  assert.deepEqual([woken(a, b, c), a.result(), receiver.tryReceive()], ["x--", true, 1]);
  b.result().commit(2);
  assert.deepEqual([woken(c), receiver.tryReceive(), c.result()], ["-", 2, true]);
});

test("a woken receiver that is dropped passes the item to the next", () => {
  const { sender, receiver } = channel(1);
  const [a, b] = waiters(receiver.receive(), receiver.receiveMany());
  sender.trySend("item");
  a.drop();
  assert.deepEqual(b.result(), ["item"]);
});

test("a woken sender that is dropped sends nothing, and passes the room to the next", () => {
  const { sender, receiver } = holding(1, 0);
  const [a, b] = waiters(sender.send("a"), sender.send("b"));
  receiver.tryReceive();
  a.drop();
  assert.deepEqual([b.result(), drain(receiver)], [true, ["b"]]);
});

test("a select between two ready channels takes from one only", () => {
  const [a, b] = [channel(1), channel(1)];
  const choice = new Waiter(select({ a: a.receiver.receive(), b: b.receiver.receive() }));
  b.sender.trySend("b");
  a.sender.trySend("a");
  assert.deepEqual([choice.result().value, b.receiver.tryReceive()], ["a", "b"]);
});

test("a reservation holds one slot, and its item joins the queue when committed", () => {
  const { sender, receiver } = channel(2);
  const slot = poll(sender.reserve());
  sender.trySend("first");
  assert.deepEqual([sender.capacity, sender.remaining, sender.trySend("x")], [2, 0, false]);
  assert.equal(slot.commit("second"), true);
  slot[Symbol.dispose]();
  assert.deepEqual([sender.remaining, drain(receiver)], [0, ["first", "second"]]);
  refuses(() => slot.commit("again"), /already.*reserve\(\) once for each/);
});

test("cancelling a reservation frees its slot once, and wakes a sender", () => {
  const { sender } = channel(1);
  const slot = sender.tryReserve();
  const [a, b] = waiters(sender.send(1), sender.send(2));
  slot.cancel();
  slot.cancel();
  assert.equal(woken(a, b), "x-");
  refuses(() => slot.commit(0), /cancelled already/);
});

test("a commit after closing says that it sent nothing", () => {
  const { sender, receiver } = channel(1);
  const slot = sender.tryReserve();
  sender.close();
  assert.deepEqual([slot.commit(1), receiver.tryReceive()], [false, CLOSED]);
});

test("receiveMany gives what is there, up to its limit, and frees that room", () => {
  const { sender, receiver } = holding(3, 1, 2, 3);
  const senders = waiters(sender.send(4), sender.send(5), sender.send(6));
  assert.deepEqual([poll(receiver.receiveMany(2)), woken(...senders)], [[1, 2], "xx-"]);
  sender.close();
  assert.deepEqual([poll(receiver.receiveMany()), poll(receiver.receiveMany())], [[3], CLOSED]);
  refuses(() => receiver.receiveMany(0), /whole number/);
});

test("receiveMany leaves the items that are promised to other waiters", () => {
  const { sender, receiver } = channel(4);
  const [many, one] = waiters(receiver.receiveMany(), receiver.receive());
  for (const item of [1, 2, 3]) sender.trySend(item);
  assert.deepEqual([many.result(), one.result()], [[1, 2], 3]);
});

test("what a join has received goes back to the front when the join is abandoned", () => {
  const { sender, receiver } = holding(4, 1, 2, 3, 4);
  const wait = new Waiter(join(receiver.receive(), receiver.receiveMany(2), never()));
  assert.deepEqual([5, 6, 7].map((item) => sender.trySend(item)), [true, true, true]);
  wait.drop();
  assert.deepEqual(poll(receiver.receiveMany(3)), [1, 2, 3]);
  assert.equal(sender.trySend(8), false);
  assert.deepEqual(poll(receiver.receiveMany()), [4, 5, 6, 7]);
  assert.equal(sender.trySend(8), true);
});

test("closing refuses the waiting senders, and receivers drain first", () => {
  const { sender, receiver } = holding(1, "kept");
  const [send, reserve] = waiters(sender.send("lost"), sender.reserve());
  sender[Symbol.dispose]();
  assert.deepEqual([send.result(), reserve.result()], [false, undefined]);
  assert.deepEqual([sender.isClosed, receiver.isClosed], [true, true]);
  assert.deepEqual([poll(receiver.receive()), poll(receiver.receive())], ["kept", CLOSED]);
  assert.deepEqual([sender.trySend(1), sender.tryReserve()], [false, undefined]);
});

test("nobody is told CLOSED while an item could still be handed on", () => {
  const { sender, receiver } = channel(1);
  const [a, b, c] = waiters(receiver.receive(), receiver.receive(), receiver.receive());
  sender.trySend("last");
  sender.close();
  assert.deepEqual([woken(a, b, c), receiver.tryReceive()], ["x--", EMPTY]);
  a.drop();
  assert.deepEqual([b.result(), c.result()], ["last", CLOSED]);
});

test("the channel closes with the last end of either side, however often each is closed", () => {
  for (const side of ["sender", "receiver"]) {
    const ends = channel(1);
    const [first, second] = [ends[side], ends[side].clone()];
    first.close();
    first.close();
    assert.deepEqual([first.isClosed, first.clone().isClosed, second.isClosed], [
      true,
      true,
      false,
    ]);
    second.close();
    assert.deepEqual([ends.sender.isClosed, ends.receiver.isClosed], [true, true]);
  }
});

test("closing one receiver ends its own waits, and hands on what they were promised", () => {
  for (const closesClone of [false, true]) {
    const { sender, receiver } = channel(1);
    const [closing, staying] = closesClone
      ? [receiver.clone(), receiver]
      : [receiver, receiver.clone()];
    const [a, b, c] = waiters(closing.receive(), closing.receive(), staying.receive());
    sender.trySend("item");
    closing.close();
    assert.deepEqual([a.result(), b.result(), c.result()], [CLOSED, CLOSED, "item"]);
  }
});

test("closing a clone wakes no other end's waiters", () => {
  const { sender } = holding(1, 0);
  const clone = sender.clone();
  const [mine, theirs] = waiters(clone.send(1), sender.send(2));
  clone.close();
  assert.deepEqual([woken(mine, theirs), mine.result()], ["x-", false]);
});

test("a sender's error closes the whole channel, and is thrown after the last item", () => {
  const { sender, receiver } = holding(2, "kept");
  sender.clone().close(BOOM);
  assert.equal(poll(sender.send("late")), false);
  sender.close(new Error("second"));
  assert.equal(poll(receiver.receive()), "kept");
  assert.throws(() => poll(receiver.receive()), BOOM);
  assert.throws(() => poll(receiver.receiveMany()), BOOM);
  assert.throws(() => receiver.tryReceive(), BOOM);
});

test("a receiver's error is thrown at the senders", () => {
  const { sender, receiver } = channel(1);
  const slot = sender.tryReserve();
  const [send, reserve] = waiters(sender.send(1), sender.reserve());
  receiver.close(BOOM);
  const calls = [send, reserve].map((waiter) => () => waiter.result());
  calls.push(() => sender.trySend(1), () => sender.tryReserve(), () => slot.commit(1));
  for (const call of calls) assert.throws(call, BOOM);
});

test("Pendant's resources that no receiver is left to take are disposed, once", () => {
  const item = Object.assign(new Resource(), { [OPENED]: openingStamp() });
  const { receiver } = holding(2, item, { [Symbol.dispose]: assert.fail });
  const clone = receiver.clone();
  receiver.close();
  assert.equal(item.disposals, 0);
  clone.close();
  clone.clone();
  assert.deepEqual([item.disposals, clone.tryReceive()], [1, CLOSED]);
});

test("timeoutOrClosed mimics closing, but takes nothing and leaves the channel open", () => {
  const [full, empty] = [holding(1, 0), channel(1)];
  const cases = [
    [full.sender.send(1), false],
    [full.sender.reserve(), undefined],
    [empty.receiver.receive(), CLOSED],
    [empty.receiver.receiveMany(), CLOSED],
  ];
  for (const [future, expected] of cases) {
    const waiter = new Waiter(timeoutOrClosed(future, 10));
    waiter.cx.clock.advance(10);
    assert.equal(waiter.result(), expected);
  }
  empty.sender.trySend("later");
  assert.deepEqual([drain(full.receiver), drain(empty.receiver)], [[0], ["later"]]);
  refuses(() => timeoutOrClosed(never(), 1), /use timeoutOr/);
});

test("an item that arrives together with a timeout is delivered", () => {
  const { sender, receiver } = channel(1);
  const waiter = new Waiter(timeout(receiver.receive(), 10));
  waiter.cx.clock.advance(10);
  sender.trySend("just in time");
  assert.equal(waiter.result().value, "just in time");
});

test("for await receives until the close, and breaking out leaves the receiver open", async () => {
  const { sender, receiver } = channel(1);
  const sending = (async () => {
    for (const item of [1, undefined, 3]) await sender.send(item);
    sender.close(BOOM);
  })();
  const seen = [];
  for await (const item of receiver) {
    seen.push(item);
    break;
  }
  await assert.rejects(async () => {
    for await (const item of receiver) seen.push(item);
  }, BOOM);
  await sending;
  assert.deepEqual(seen, [1, undefined, 3]);
});

test("ending an iterator withdraws the receives that it has pending", async () => {
  const { sender, receiver } = channel(1);
  const iterator = receiver[Symbol.asyncIterator]();
  const steps = [iterator.next(), iterator.next(), iterator.return()];
  sender.trySend("kept");
  steps.push(iterator.next());
  assert.ok((await Promise.all(steps)).every(({ done }) => done));
  assert.equal(receiver.tryReceive(), "kept");
});
