import type { Region } from '../../../context/memory/storage';
import {
  countDependents,
  decideStates,
  drawPriorities,
  spreadStates,
  sweepForRoots,
} from '../../../kernels/amg/roots';
import { findLinks, type StrengthMeasure } from '../../../kernels/amg/strength';
import type { Indices } from '../../../matrix/sparse/algebra/rows';
import type { SparseData } from '../../../matrix/sparse/data';
import type { Pattern } from '../../../matrix/sparse/pattern';
import { Resources } from '../../../resources';
import type { Task } from '../../../task';
import { Formula } from '../../../vector/formula';
import { scan } from '../../../vector/blas/scan';
import { Vector } from '../../../vector/vector';

// States are unsigned, so adding 1 turns ROOT into 0 and OUT into 1.
const anyUndecided = new Formula('result = max(states + 1 > 1 ? 1 : 0)');
const markRoots = new Formula('marks = states + 1 == 0 ? 1 : 0');

/** Rounds of Luby's method to queue before each check. A spare round costs less than a wait for the device. */
const [FIRST_ROUNDS, LATER_ROUNDS] = [8, 3];

/** Up to so many cores, one thread's sweep for roots ends sooner than Luby's rounds on all of them. */
const MOST_CORES_FOR_SWEEP = 8;

/** The points that the next level is built around. */
export interface IndependentSet extends Disposable {
  readonly count: number;
  /** For each point, how many roots come before it, and then `count`. */
  readonly before: Indices;
}

/** The strong couplings of a matrix, as kernels/amg/strength.ts describes them. */
export class StrengthGraph extends Resources {
  readonly links: Indices;
  /** For kernels that take `graphParameters`. */
  readonly args: { readonly rows: number; readonly row_pointers: Region; readonly links: Region };
  readonly #isLinked: Vector<'uint32'>;

  private constructor(
    readonly pattern: Pattern,
    private readonly isSweepQuicker: boolean,
  ) {
    super();
    const { context, nnz, shape, rowPointers } = this.own(pattern.share());
    this.links = this.own(Vector.allocate(nnz, 'int32', context));
    this.#isLinked = this.own(Vector.allocate(shape[0], 'uint32', context));
    this.args = { rows: shape[0], row_pointers: rowPointers, links: this.links };
  }

  static *of(matrix: SparseData, threshold: number, measure: StrengthMeasure = 'entry'): Task<StrengthGraph> {
    const { context, dtype, pattern, values } = matrix;
    const { diagonal, longRows } = yield* matrix.rowStatistics();
    const hasFewCores =
      context.profile.style === 'cpu' && context.device.computeUnits <= MOST_CORES_FOR_SWEEP;
    // A sweep may read a long row once for each of its neighbours.
    using graph = new StrengthGraph(pattern, hasFewCores && longRows.length === 0);
    findLinks(context, dtype, measure).launch(pattern.rowGroups, {
      ...pattern.args,
      values,
      diagonal,
      threshold,
      links: graph.links,
      is_linked: graph.#isLinked,
    });
    return graph.share();
  }

  /** Picks roots, so that each point with links has one within `distance` of them. */
  *findRoots(distance: 1 | 2): Task<IndependentSet> {
    const { context } = this.pattern;
    const { rows } = this.args;
    using all = Vector.allocate(rows + 1, 'int32', context);
    if (distance === 2 && this.isSweepQuicker) {
      using marks = Vector.allocate(rows, 'uint8', context).assign(0);
      sweepForRoots(context).launch(1, { ...this.args, is_linked: this.#isLinked, marks, roots_before: all });
    } else yield* this.#countRootsByLuby(distance, all);
    using total = all.slice(rows);
    const [count] = yield* total.reading();
    const before = all.share();
    return { count, before, [Symbol.dispose]: () => before.dispose() };
  }

  *#countRootsByLuby(distance: 1 | 2, before: Indices): Task<void> {
    const { context, rowGroups } = this.pattern;
    const { rows } = this.args;
    using states = Vector.allocate(rows, 'uint32', context);
    using nearby = states.blank().assign(0);
    const args = { ...this.args, states, nearby };
    // Classical coarsening prefers the points that many others can interpolate from.
    if (distance === 1) countDependents(context).launch(rowGroups, { ...args, dependents: nearby });
    drawPriorities(context).launchOver(rows, { ...args, is_linked: this.#isLinked, ranks: nearby });
    nearby.assign(1);

    let rounds = FIRST_ROUNDS;
    do {
      for (let round = 0; round < rounds; round++) {
        spreadStates(context).launch(rowGroups, args);
        decideStates(context, distance).launch(rowGroups, args);
      }
      rounds = LATER_ROUNDS;
    } while (yield* states.reducing(anyUndecided, { states }, 'uint32'));

    using marks = before.slice(0, rows);
    markRoots.run('uint32', { marks, states });
    scan('exclusive', marks, before);
  }
}
