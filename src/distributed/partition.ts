import { checkNonNegative, show } from '../arguments';
import type { Context } from '../context/context';
import { ArgumentError } from '../errors';
import type { DeviceGroup } from './group';

/** The rows from `start` up to `end`, and who holds them. */
export interface Part {
  readonly rank: number;
  readonly context: Context;
  readonly start: number;
  readonly end: number;
}

/** Consecutive rows for each rank of a group. */
export class Partition {
  /** Those that have rows, or else the first. The others take no part in any work. */
  readonly parts: readonly Part[];
  readonly length: number;

  /** `starts` has the first row of each rank, and then the number of rows. */
  constructor(
    readonly group: DeviceGroup,
    readonly starts: readonly number[],
  ) {
    const all = group.contexts.map((context, rank) => ({
      rank,
      context,
      start: starts[rank],
      end: starts[rank + 1],
    }));
    this.length = starts[group.size];
    this.parts = this.length > 0 ? all.filter(({ start, end }) => end > start) : [all[0]];
  }

  /** Each rank gets its weight's share of the entries, as nearly as whole rows allow. */
  static balanced(group: DeviceGroup, rowPointers: Int32Array, weights: readonly number[]): Partition {
    const rows = rowPointers.length - 1;
    const total = weights.reduce((sum, weight) => sum + weight);
    const starts = [0];
    let [row, share] = [0, 0];
    for (const weight of weights) {
      share += weight;
      const goal = (share / total) * rowPointers[rows];
      while (row < rows && (share === total || rowPointers[row] + rowPointers[row + 1] < 2 * goal)) row++;
      starts.push(row);
    }
    return new Partition(group, Object.freeze(starts));
  }

  equals({ parts }: Partition): boolean {
    const isSame = ({ context, end }: Part, index: number): boolean =>
      context === parts[index].context && end === parts[index].end;
    return parts.length === this.parts.length && this.parts.every(isSame);
  }

  /** Sets all devices to work, before the host waits for any one of them. */
  flush(): void {
    for (const { context } of this.parts) context.queue.cl.flush();
  }
}

export function checkWeights(weights: readonly number[], { size }: DeviceGroup): readonly number[] {
  if (Array.isArray(weights) && weights.length === size) {
    let total = 0;
    for (const weight of weights as number[]) total += checkNonNegative(weight, 'A weight');
    if (total > 0 && total < Infinity) return weights as number[];
  }
  throw new ArgumentError(`weights must be ${size} finite numbers, not all 0; got ${show(weights)}.`);
}
