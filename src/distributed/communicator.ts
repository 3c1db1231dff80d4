import type { HostArrays, FloatDType } from '../dtype';
import { breathe, type Task } from '../task';

export type Values = HostArrays[FloatDType];

/** Values on their way from one rank to another. */
export interface Message {
  readonly from: number;
  readonly to: number;
  readonly values: Values;
}

/** All that passes between ranks during a solve. A process speaks for all the ranks that it hosts in one call. */
export interface Communicator {
  /** The element-wise sum of every rank's terms. All ranks get the same bits. */
  sum(terms: readonly ArrayLike<number>[]): Task<Float64Array>;
  /** Sends the messages of the hosted ranks, and gives those that are addressed to them, in the senders' order. */
  exchange(outgoing: readonly Message[]): Task<readonly Message[]>;
}

/** For ranks that all live in this process. */
export const inProcess: Communicator = {
  *sum(terms) {
    yield* breathe();
    return Float64Array.from(terms[0], (_, index) => terms.reduce((total, own) => total + own[index], 0));
  },
  *exchange(outgoing) {
    yield* breathe();
    return outgoing.toSorted((a, b) => a.from - b.from);
  },
};
