// The rightmost or leftmost eigenvalues of a stiff sparse matrix, by shift-invert at Gershgorin's bound.
//
// The nearest values need not be the outermost. But no imaginary part exceeds ‖A − Aᴴ‖/2 (Bendixson), so a value outside the
// circle that has been searched lies some way in.
import { combine } from '../../../matrix/sparse/algebra/elementwise';
import type { SparseData } from '../../../matrix/sparse/data';
import type { Task } from '../../../task';
import { normRange } from '../../preconditioners/range';
import { bestPairs, plainValues, type Pairs } from '../driver/attempts';
import type { Run } from '../driver/run';
import { minus, modulus } from '../host/complex';
import { gershgorin } from '../iterative/spectrum-end';
import { arnoldi } from './methods';
import { meritOf, resized, type GeneralRequest } from './request';

/** It asks for this many times k + 1 pairs, in turn. */
const SURPLUSES = [1, 3, 9];

export function* findingAtEdge(run: Run, request: GeneralRequest): Task<Pairs> {
  const A = run.A.stored as SparseData;
  const [{ k }, [order], merit] = [request.sizes, A.shape, meritOf(request)];
  const edge = { re: (yield* gershgorin(run, A, merit({ re: 1, im: 0 }))).bound, im: 0 };
  using skew = yield* combine('sub', A, yield* A.adjoint());
  const height = (yield* normRange((yield* skew.rowStatistics()).rowNorms)).greatest / 2;
  for (const count of SURPLUSES.map((surplus) => Math.min(order, surplus * (k + 1)))) {
    const found = yield* arnoldi(run, { ...resized(request, count), target: edge });
    if (found.failure) return found;
    const best = bestPairs(run, found, k, ({ value }) => merit(value));
    const radius = Math.max(...plainValues(found).map((value) => modulus(minus(value, edge))));
    const depth = merit(edge) - merit(best.values[k - 1].value);
    if (count === order || Math.hypot(depth, height) <= radius) return best;
  }
  return { values: [], vectors: [], failure: 'Values with large imaginary parts may lie further out.' };
}
