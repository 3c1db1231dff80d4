// The candidates for least squares. Those that find the shortest of many solutions come before those that find just any.
import { dtypes } from '../../dtype';
import { ArgumentError } from '../../errors';
import { DenseSnapshot } from '../../matrix/dense/snapshot';
import { SparseData } from '../../matrix/sparse/data';
import type { Task } from '../../task';
import { dampedQR, denseQR } from '../direct/dense';
import { factorization } from '../direct/direct-solver';
import { sparseDirect } from '../direct/sparse';
import type { Candidate } from '../driver/candidate';
import type { System } from '../driver/system';
import { augmented } from '../least-squares/augmented';
import { columnScaling } from '../least-squares/column-scaling';
import { onCopy } from '../least-squares/copies';
import { isVeryWide } from '../least-squares/damping';
import { rowSpaceQR } from '../least-squares/row-space';
import type { LeastSquaresOperands } from '../least-squares/scales';
import { truncatedSVD } from '../least-squares/truncated-svd';
import { preconditioners } from '../preconditioners';
import type { PreconditionerKind } from '../preconditioners/preconditioner';
import { normRange, type NormRange } from '../preconditioners/range';
import { NONE } from './candidates';
import { isDenseCopyCheap, type CostModel } from './costs';

/** Columns whose norms are within this factor gain nothing from scaling. Estimated norms scatter widely by themselves. */
const BALANCED = { stored: 2, estimated: 1000 };

const direct = (preconditioner: PreconditionerKind): Candidate => ({ method: 'direct', preconditioner });
const lsqr = (preconditioner: PreconditionerKind): Candidate => ({ method: 'lsqr', preconditioner });

export function* leastSquaresCandidates(
  system: System,
  operands: LeastSquaresOperands,
  costs: CostModel,
  chosen: PreconditionerKind | undefined,
): Task<Candidate[]> {
  const { damp, method } = system.options;
  if (chosen && method !== 'direct') return [lsqr(forLeastSquares(system, chosen))];
  const columnNorms = yield* normRange(operands.columnNorms);
  const general = generalCandidates(system, columnNorms, costs);
  const { stored } = system.A;
  if (!damp || !(stored instanceof SparseData) || method === 'lsqr') return general;
  const [rows, columns] = [dataRowsOf(system), stored.shape[1]];
  const isFull = stored.pattern.nnz >= (rows * columns) / 2;
  if (!isVeryWide(rows, columns) || !(isFull || isDenseCopyCheap(rows, columns))) return general;
  const condition = (Math.sqrt(columns) * columnNorms.greatest) / damp;
  // QR is backward stable, so where damp bounds the condition number well, no probe need test it.
  const revealsRank = dtypes[system.dtype].epsilon * condition < 1e-3;
  const reduced = { ...direct({ ...rowSpaceQR(damp), revealsRank }), needsFullRank: true };
  return general.toSpliced(isFull ? 0 : 1, 0, reduced);
}

/** The rows of the user's matrix, without those that `damp` adds. */
const dataRowsOf = ({ A: { operator }, options }: System): number =>
  operator.shape[0] - (options.damp ? operator.shape[1] : 0);

function generalCandidates(system: System, { least, greatest }: NormRange, costs: CostModel): Candidate[] {
  const { stored, operator } = system.A;
  const { method, damp } = system.options;

  // Most singular values of a damped wide matrix equal `damp`, and scaled columns would scatter them.
  const isTall = dataRowsOf(system) >= operator.shape[1];
  const ifUnique = (candidate: Candidate): Candidate => ({ ...candidate, needsFullRank: true });
  const exact = (maxSeconds?: number): Candidate =>
    ifUnique(direct(onCopy('sparse', augmented('exact', factorization(sparseDirect, maxSeconds)))));
  const regularized = (maxSeconds?: number): Candidate =>
    direct(augmented('regularized', factorization(sparseDirect, maxSeconds)));
  const ifCopiesAreCheap = (...candidates: Candidate[]): Candidate[] =>
    costs.areCopiesCheap ? candidates : [];
  const qr = ifUnique(
    direct(onCopy('dense', { ...factorization(damp ? dampedQR : denseQR), revealsRank: true })),
  );
  const svds = (['plain', 'scaled'] as const).map((columns) =>
    direct(onCopy('dense', truncatedSVD(columns))),
  );
  const isDense = stored instanceof DenseSnapshot;
  const allowance = costs.iterationsIn(4 * costs.patience, 'lsqr');
  const brief = (candidate: Candidate): Candidate => ({
    ...candidate,
    budget: { trial: allowance, allowance },
  });
  // An orthogonal factorization is the more accurate, but only the augmented system bears rows of any weight.
  const sparseFirst = (...between: Candidate[]): Candidate[] =>
    costs.areCopiesCheap
      ? [brief(exact()), ...between, qr, ...svds, exact()]
      : [exact(costs.cheapSeconds), ...between];
  if (method === 'direct')
    return isDense ? [qr, ...svds, ...ifCopiesAreCheap(exact())] : [...sparseFirst(), exact(), regularized()];

  const mayScale = isTall && greatest > least * BALANCED[stored ? 'stored' : 'estimated'];
  const [plain, scaled] = [lsqr(NONE), lsqr(columnScaling)];
  if (method === 'lsqr') return mayScale ? [ifUnique(scaled), plain, scaled] : [plain];

  const [first, patient] = mayScale ? [ifUnique(scaled), scaled] : [plain, plain];
  if (isDense) return [qr, brief(plain), ...svds, ...ifCopiesAreCheap(exact()), patient];
  if (!stored) return [brief(first), brief(plain), ...ifCopiesAreCheap(qr, ...svds, exact()), patient];
  return [
    brief(first),
    ...sparseFirst(brief(plain)),
    brief(patient),
    regularized(costs.cheapSeconds),
    patient,
    exact(),
    regularized(),
  ];
}

function forLeastSquares({ M }: System, chosen: PreconditionerKind): PreconditionerKind {
  if (chosen === preconditioners.jacobi) return columnScaling;
  if (!chosen.build && !M?.kind) return chosen;
  throw new ArgumentError(
    "Least squares takes the preconditioner 'none', 'jacobi', or an operator of your own with an adjoint.",
  );
}
