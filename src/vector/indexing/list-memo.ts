// Lists of indices on the device are often used many times, as a mesh's connectivity is. What was found out about one
// is kept until it is written or released.
import type { Storage } from '../../context/memory/storage';
import { memo } from '../../memo';
import type { DenseArray } from '../array';

/** What is known of a list's present contents. */
export interface ListMemo {
  /** All its indices are known to lie from 0 to this. */
  largest?: number;
  wasSorted?: boolean;
  /** The name of its sorted keys among the pool's cached tables. */
  readonly tableName: string;
}

/** A loop over many slices of one list must not fill memory. */
const MAX_VIEWS = 64;

const memosOfStorages = new WeakMap<Storage, Map<string, ListMemo>>();
let memosMade = 0;

function memosUntilWritten(storage: Storage): Map<string, ListMemo> {
  const memos = new Map<string, ListMemo>();
  const lease = {
    detach(): void {
      storage.leases?.delete(lease);
      memosOfStorages.delete(storage);
      for (const { tableName } of memos.values()) storage.context.runtime.pool.evict(tableName);
    },
  };
  (storage.leases ??= new Set()).add(lease);
  return memos;
}

/** There is none where the list could change unseen: through a raw handle, or between the replays of a recording. */
export function memoOf({ storage, offset, shape, strides, dtype }: DenseArray): ListMemo | undefined {
  if (storage.block.isExposed || storage.context.runtime.dispatcher.isRecording) return undefined;
  const memos = memo(memosOfStorages, storage, () => memosUntilWritten(storage));
  const view = `${dtype} ${offset} ${shape[0]} ${strides[0]}`;
  if (memos.size >= MAX_VIEWS) return memos.get(view);
  return memo(memos, view, () => ({ tableName: `sorted keys ${memosMade++}` }));
}
