// Row statistics of a distributed matrix. All ranks get the same figures, so their solvers make the same choices.
import { dtypes } from '../../dtype';
import type { SparseData } from '../../matrix/sparse/data';
import { leastIterationsOnMesh } from '../../matrix/sparse/statistics';
import type { Resources } from '../../resources';
import type { Task } from '../../task';
import type { RowStatistics } from '../../vector/operator/stored';
import { Vector } from '../../vector/vector';
import type { Channel } from '../communication/channel';
import type { OffDiagonalBlock } from './off-diagonal';
import { forEachIncoming, partsAt } from './incoming';
import type { FloatArray } from './local-rows';

/** The vectors cover this rank's rows. The other fields describe the whole matrix. */
export interface GlobalStatistics extends RowStatistics {
  readonly entries: number;
  readonly isHermitian: boolean;
  readonly isSymmetric: boolean;
  /** As in `SparseStatistics`, but judged on the diagonal blocks, so most boundary rows count as unbalanced. */
  readonly balancedShare: number;
  /** Every balanced row counts as a mesh's, since a split says nothing of how near its unknowns lie. */
  readonly leastIterations: number;
}

interface BlockParts {
  readonly starts: readonly number[];
  readonly diagonal: SparseData;
  readonly offDiagonal: OffDiagonalBlock;
}

const peak = (re: number, im: number): number => Math.max(Math.abs(re), Math.abs(im));

export function* globalStatistics(
  channel: Channel,
  parts: BlockParts,
  owner: Resources,
): Task<GlobalStatistics> {
  const { starts, diagonal, offDiagonal } = parts;
  const { context, dtype, pattern, shape } = diagonal;
  const local = yield* diagonal.rowStatistics();
  const { rows, values } = offDiagonal.entries;
  const norms = (rows.length > 0 ? yield* local.rowNorms.reading() : new Float64Array()) as FloatArray;
  let notFinite = local.firstNotFinite ?? Infinity;
  rows.forEach((row, k) => {
    const size = peak(...partsAt(values, dtype, k));
    if (!Number.isFinite(size)) notFinite = Math.min(notFinite, row);
    // An infinite norm stands for an empty row.
    if (size > 0) norms[row] = size + (norms[row] === Infinity ? 0 : norms[row]);
  });
  const mirrored = yield* offDiagonalSymmetry(channel, parts, norms);

  const start = starts[channel.rank];
  const findings = yield* channel.allGatherLists([
    start + notFinite,
    start + (local.firstZeroDiagonal ?? Infinity),
  ]);
  const firstOf = (finding: number): number | undefined =>
    findings.map((found) => found[finding]).find(Number.isFinite);
  const [entries, balanced, notPositive, notNegative, notHermitian, notSymmetric] = yield* channel.allReduce([
    pattern.nnz + rows.length,
    shape[0] > 0 ? local.balancedShare * shape[0] : 0,
    Number(!local.hasPositiveDiagonal),
    Number(!local.hasNegativeDiagonal),
    Number(!(mirrored.isHermitian && (yield* diagonal.isHermitian()))),
    Number(!(mirrored.isSymmetric && (yield* diagonal.isSymmetric()))),
  ]);
  return {
    diagonal: local.diagonal,
    rowNorms:
      rows.length > 0 ? owner.own(Vector.upload(norms, local.rowNorms.dtype, context)) : local.rowNorms,
    firstNotFinite: firstOf(0),
    firstZeroDiagonal: firstOf(1),
    hasPositiveDiagonal: notPositive === 0,
    hasNegativeDiagonal: notNegative === 0,
    // The diagonal blocks cannot tell of their boundary rows.
    mayIgnoreConstants: balanced > starts[channel.size] / 4,
    entries,
    isHermitian: notHermitian === 0,
    isSymmetric: notSymmetric === 0,
    balancedShare: balanced / starts[channel.size],
    leastIterations: leastIterationsOnMesh(balanced, starts[channel.size]),
  };
}

/** Whether the other ranks' entries in this rank's columns mirror its own, with and without conjugation, up to rounding errors. */
function* offDiagonalSymmetry(
  channel: Channel,
  { starts, diagonal: { dtype }, offDiagonal }: BlockParts,
  norms: FloatArray,
): Task<Pick<GlobalStatistics, 'isHermitian' | 'isSymmetric'>> {
  const { entries } = offDiagonal;
  const rounding = dtypes[dtype].epsilon ** 0.8;
  let [isHermitian, isSymmetric] = [true, true];
  yield* forEachIncoming(
    channel,
    starts,
    { ...entries, dtype, rowNorms: norms },
    (row, column, re, im, norm) => {
      const across = offDiagonal.find(column, row);
      const [ownRe, ownIm] = across < 0 ? [0, 0] : partsAt(entries.values, dtype, across);
      const allowed = rounding * Math.min(norm, across < 0 ? norm : norms[column]);
      isHermitian &&= peak(re - ownRe, im + ownIm) <= allowed;
      isSymmetric &&= peak(re - ownRe, im - ownIm) <= allowed;
    },
  );
  return { isHermitian, isSymmetric };
}
