// Takes back memory whose owner was dropped without `dispose`, even inside one long synchronous loop.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { weakReferences } from '../opencl/host-memory';

type CollectGarbage = (options?: { type: 'minor' }) => void;

const reclaimers = new Map<number, () => void>();
let lastToken = 0;
let collectGarbage: CollectGarbage | undefined;

// One throwaway object tells of each collection, so an idle program gets its memory back too.
let isListening = false;
const afterCollection = new FinalizationRegistry(() => {
  isListening = false;
  sweep();
  if (reclaimers.size > 0) listen();
});

function listen(): void {
  isListening = true;
  afterCollection.register({}, undefined);
}

/** A token for `watch`, made apart so that a reclaimer need not close over the owner. */
export const newToken = (): number => ++lastToken;

/** Calls `reclaim` once: on `reclaimNow`, or after `owner` has been collected. */
export function watch(token: number, owner: object, reclaim: () => void): void {
  reclaimers.set(token, reclaim);
  weakReferences.watch(token, owner);
  if (!isListening) listen();
}

export function reclaimNow(token: number): void {
  weakReferences.unwatch(token);
  reclaim(token);
}

function reclaim(token: number): void {
  const reclaimer = reclaimers.get(token);
  reclaimers.delete(token);
  reclaimer?.();
}

function sweep(): void {
  for (const token of weakReferences.sweep()) reclaim(token);
}

/** Reclaims with growing effort, until `isEnough` holds or nothing more can be had. */
export function reclaimUntil(isEnough: () => boolean): void {
  sweep();
  for (const options of [[{ type: 'minor' }], []] as const) {
    if (isEnough()) return;
    (collectGarbage ??= exposeCollector())(...options);
    sweep();
  }
}

function exposeCollector(): CollectGarbage {
  // The flag belongs to the whole process, so another worker may clear it between these lines.
  for (;;) {
    setFlagsFromString('--expose-gc');
    const collector = runInNewContext('globalThis.gc') as CollectGarbage | undefined;
    if (!('gc' in globalThis)) setFlagsFromString('--no-expose-gc');
    if (collector) return collector;
  }
}
