import { availableParallelism } from 'node:os';
import { addon } from './addon';

const BYTES_PER_THREAD = 2 ** 21;
const MAX_THREADS = Math.min(8, availableParallelism());

/** Copies between host arrays of one size, on several threads if they are large. */
export function copyBytes(target: Uint8Array, source: Uint8Array): void {
  addon().copyBytes(target, source, Math.min(MAX_THREADS, Math.floor(source.length / BYTES_PER_THREAD)));
}

/** Weak references that can be polled inside a synchronous loop. `sweep` returns the tokens of collected targets. */
export const weakReferences = {
  watch: (token: number, target: object): void => addon().watch(token, target),
  unwatch: (token: number): void => addon().unwatch(token),
  watched: (token: number): object | undefined => addon().watched(token),
  sweep: (): Float64Array => addon().sweep(),
};
