import type { Context } from '../context/context';
import type { Region } from '../context/storage';
import { dtypes, realOf, type FloatDType } from '../dtype';
import { HISTORY_LENGTH, STATUS, STOP } from '../kernels/monitor';
import type { Task } from '../task';
import { Vector } from './vector';

/** What has happened since the last poll. */
export interface Reading {
  readonly state: 'running' | 'reached' | 'broken';
  readonly residuals: readonly number[];
}

/** The host's side of kernels/monitor.ts. Flags and history share a buffer, so that one read fetches both. */
export class Monitor implements Disposable {
  /** The most iterations that may run between two polls. */
  static readonly capacity = HISTORY_LENGTH;

  readonly args: { readonly status: Region; readonly history: Region };
  readonly #words: Vector<'uint32'>;
  readonly #real: FloatDType;
  #seen = 0;

  constructor(dtype: FloatDType, context: Context) {
    this.#real = realOf(dtype);
    const wordsEach = dtypes[this.#real].bytes / 4;
    const status = Vector.allocate(STATUS.WORDS + HISTORY_LENGTH * wordsEach, 'uint32', context);
    this.#words = status;
    this.args = { status, history: { storage: status.storage, offset: STATUS.WORDS / wordsEach } };
  }

  reset(): void {
    this.#words.assign(0);
    this.#seen = 0;
  }

  *poll(): Task<Reading> {
    const words = yield* this.#words.reading();
    const ring = new dtypes[this.#real].array(words.buffer as ArrayBuffer, 4 * STATUS.WORDS);
    const residuals: number[] = [];
    while (this.#seen < words[STATUS.ITERATIONS]) residuals.push(Number(ring[this.#seen++ % HISTORY_LENGTH]));
    const stop = words[STATUS.STOPPED];
    return {
      state: stop === STOP.RUNNING ? 'running' : stop === STOP.REACHED ? 'reached' : 'broken',
      residuals,
    };
  }

  [Symbol.dispose](): void {
    this.#words.dispose();
  }
}
