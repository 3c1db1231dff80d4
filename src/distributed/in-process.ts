// Ranks that are all tasks of this process, and take turns on its thread.
import { memo } from '../memo';
import type { Task, Wait } from '../task';
import { joined, roomFor, type Communicator, type Letter, type Pending } from './communicator';

/** Lets the other ranks go on. */
const PASS: Wait<unknown> = { sync: () => undefined, async: () => Promise.resolve() };

/** The ends of one connection, by rank. */
export function connectInProcess(size: number): Communicator[] {
  const mailboxes = new Map<number, Letter[]>();
  const mailbox = (from: number, to: number): Letter[] => memo(mailboxes, from * size + to, () => []);
  let round = { parts: new Array<unknown>(size), missing: size };

  /** The last rank to come finishes it for all. None begins another before then. */
  function collective<T>(rank: number, own: T, finish: (parts: T[]) => void): Pending<true> {
    const joinedRound = round;
    round.parts[rank] = own;
    if (--round.missing === 0) {
      finish(round.parts as T[]);
      round = { parts: new Array<unknown>(size), missing: size };
    }
    return () => joinedRound.missing === 0 || undefined;
  }

  return Array.from({ length: size }, (_, rank) => ({
    rank,
    size,
    opening: () => true,
    send(to, letter) {
      const letters = mailbox(rank, to);
      letters.push(letter);
      return () => !letters.includes(letter) || undefined;
    },
    receive: (from, room) => () => {
      const letter = mailbox(from, rank).shift();
      if (!letter) return undefined;
      const bytes = roomFor(letter.bytes.length, room);
      bytes.set(letter.bytes);
      return { isAlarm: letter.isAlarm, bytes };
    },
    sum: (terms) => collective(rank, terms, addUp),
    gather: (bytes, _, whole) => collective(rank, { bytes, whole }, spread),
    pause: () => PASS,
    [Symbol.dispose]: () => undefined,
  }));
}

function addUp([totals, ...others]: Float64Array[]): void {
  for (const terms of others) for (let k = 0; k < totals.length; k++) totals[k] += terms[k];
  for (const terms of others) terms.set(totals);
}

function spread(parts: { bytes: Uint8Array; whole: Uint8Array }[]): void {
  for (const { whole } of parts)
    joined(
      parts.map(({ bytes }) => bytes),
      whole,
    );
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
