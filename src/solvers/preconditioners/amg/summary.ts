import type { FloatDType } from '../../../dtype';

/** One level of a multigrid hierarchy. */
export interface AMGLevel {
  rows: number;
  nnz: number;
  /** Cycles on this level for each one on the level above. */
  visits: number;
  /** What the cycle computes in here. */
  dtype: FloatDType;
  /** How it is coarsened or, for the last level, solved. */
  method: 'plain' | 'smoothed' | 'classical' | 'direct' | 'smoother';
}

/** A table of the levels. */
export function describe(levels: readonly AMGLevel[], smoother: string): string {
  const complexity = (size: 'rows' | 'nnz'): string =>
    (levels.reduce((total, level) => total + level[size], 0) / levels[0][size] || 1).toFixed(2);
  const line = (...cells: (string | number)[]): string =>
    cells.map((cell, column) => String(cell).padStart(column === 0 ? 5 : 11)).join('');
  return [
    `AMG with a ${smoother} smoother`,
    line('level', 'rows', 'entries', 'per row', 'visits', 'dtype', 'method'),
    ...levels.map(({ rows, nnz, visits, dtype, method }, depth) =>
      line(depth, rows, nnz, (nnz / rows || 0).toFixed(1), visits, dtype, method),
    ),
    `grid complexity ${complexity('rows')}, operator complexity ${complexity('nnz')}`,
  ].join('\n');
}
