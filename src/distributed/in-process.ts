// Ranks that are all tasks of this process, and take turns on its thread.
import { memo } from '../memo';
import type { Task, Wait } from '../task';
import { joined, type Communicator, type Letter, type Pending } from './communicator';

/** Lets the other ranks go on. */
const PASS: Wait<unknown> = { sync: () => undefined, async: () => Promise.resolve() };

const done: Pending<true> = () => true;

/** The ends of one connection, by rank. */
export function connectInProcess(size: number): Communicator[] {
  const mailboxes = new Map<number, Letter[]>();
  const mailbox = (from: number, to: number): Letter[] => memo(mailboxes, from * size + to, () => []);
  let contributions = new Map<number, unknown>();

  /** No rank begins a collective before its last has ended, so only one is ever incomplete. */
  function collective<T, R>(rank: number, own: T, combine: (parts: T[]) => R): Pending<R> {
    const parts = contributions.set(rank, own) as Map<number, T>;
    if (parts.size === size) contributions = new Map();
    const byRank = (): T[] => Array.from({ length: size }, (_, other) => parts.get(other) as T);
    return () => (parts.size === size ? combine(byRank()) : undefined);
  }

  return Array.from({ length: size }, (_, rank) => ({
    rank,
    size,
    opening: done,
    send(to, { isAlarm, bytes }) {
      mailbox(rank, to).push({ isAlarm, bytes: bytes.slice() });
      return done;
    },
    receive: (from) => () => mailbox(from, rank).shift(),
    sum: (terms) => collective(rank, terms.slice(), added),
    gather: (bytes) => collective(rank, bytes.slice(), joined),
    pause: () => PASS,
    [Symbol.dispose]: () => undefined,
  }));
}

function added(parts: readonly Float64Array[]): Float64Array {
  const totals = new Float64Array(parts[0].length);
  for (const terms of parts) for (let k = 0; k < totals.length; k++) totals[k] += terms[k];
  return totals;
}

/**
 * Runs tasks that wait for each other, and that do not throw. Before it waits for any one device, every task that can
 * has queued its work.
 */
export function* interleave<T>(tasks: readonly Task<T>[]): Task<T[]> {
  const results = new Array<T>(tasks.length);
  const passing = [...tasks.keys()];
  const waiting: [index: number, Wait<unknown>][] = [];
  const note = (index: number, step: IteratorResult<Wait<unknown>, T>): void => {
    if (step.done) results[index] = step.value;
    else if (step.value === PASS) passing.push(index);
    else waiting.push([index, step.value]);
  };
  while (passing.length + waiting.length > 0) {
    for (const index of passing.splice(0)) note(index, tasks[index].next());
    for (const [index, wait] of waiting.splice(0, 1)) {
      let result: unknown;
      try {
        result = yield wait;
      } catch (error) {
        note(index, tasks[index].throw(error));
        continue;
      }
      note(index, tasks[index].next(result));
    }
  }
  return results;
}
