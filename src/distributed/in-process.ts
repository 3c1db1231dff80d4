// The communicator for ranks that are all tasks of this process.
import { memo } from '../memo';
import { joined, roomFor, type Communicator, type Letter, type Pending } from './communicator';
import { PASS } from './interleave';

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
