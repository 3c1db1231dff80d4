import type { Hierarchy } from './hierarchy';

/** One level of a multigrid hierarchy. */
export interface AMGLevel {
  readonly rows: number;
  readonly nnz: number;
  /** Cycles on this level for each one on the level above. */
  readonly visits: number;
  /** How it is coarsened or, for the last level, solved. */
  readonly method: 'plain' | 'smoothed' | 'classical' | 'direct' | 'smoother';
}

/** A table of the levels, under a line about the cycle. */
export function describe({ summary, settings, precision }: Hierarchy): string {
  const complexity = (size: 'rows' | 'nnz'): string =>
    (summary.reduce((total, level) => total + level[size], 0) / summary[0][size] || 1).toFixed(2);
  const line = (cells: (string | number)[], method: string): string =>
    `${cells.map((cell, column) => String(cell).padStart(column === 0 ? 5 : 12)).join('')}  ${method}`;
  return [
    `AMG: cycle in ${precision}, ${settings.smoother} smoother`,
    line(['level', 'rows', 'entries', 'per row', 'visits'], 'method'),
    ...summary.map(({ rows, nnz, visits, method }, depth) =>
      line([depth, rows, nnz, (nnz / rows || 0).toFixed(1), visits], method),
    ),
    `grid complexity ${complexity('rows')}, operator complexity ${complexity('nnz')}`,
  ].join('\n');
}
