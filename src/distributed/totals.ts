import { download, upload } from '../context/transfer';
import { dtypes, partsOf } from '../dtype';
import type { Pass } from '../kernels/formula/pass';
import type { Task } from '../task';
import type { Execution } from '../vector/execution';
import type { Values } from './communicator';
import type { Partition } from './partition';

/**
 * Completes the sums of a pass that every part has queued, in one message. Each part's partial results are replaced by
 * the total and zeros, so the kernel that adds them up finds the same value on every device.
 */
export function* shareTotals(
  partition: Partition,
  executions: readonly Execution[],
  { reductions }: Pass,
): Task<void> {
  if (reductions.length === 0 || executions.length === 1) return;
  if (reductions.some(({ reducer }) => reducer !== 'sum')) throw new Error('Only sums can span devices');
  partition.flush();
  const copies = [];
  for (const execution of executions) {
    const { storage } = execution.partialsOf(reductions[0]);
    const bytes = new Uint8Array(storage.bytes);
    yield* download(storage, 0, bytes);
    // The real and imaginary parts of a complex sum are a lane each.
    const lanes = reductions.flatMap((reduction) => {
      const { offset, count } = execution.partialsOf(reduction);
      const { array, bytes: bytesEach } = dtypes[reduction.dtype];
      const width = partsOf(reduction.dtype);
      const partials = new array(bytes.buffer, offset * bytesEach, count * width) as Values;
      return Array.from({ length: width }, (_, first) => ({ partials, first, width }));
    });
    copies.push({ storage, bytes, lanes });
  }
  const totals = yield* partition.group.communicator.sum(copies.map(({ lanes }) => lanes.map(sumOf)));
  for (const { storage, bytes, lanes } of copies) {
    bytes.fill(0);
    lanes.forEach(({ partials, first }, index) => (partials[first] = totals[index]));
    upload(storage, 0, bytes);
  }
}

function sumOf({ partials, first, width }: { partials: Values; first: number; width: number }): number {
  let sum = 0;
  for (let index = first; index < partials.length; index += width) sum += partials[index];
  return sum;
}
