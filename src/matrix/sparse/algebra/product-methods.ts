// The two ways to multiply sparse matrices: with dense rows as workspace on a CPU, and with hash tables elsewhere.
import { ceilPowerOfTwo, groupsFor, type Profile } from '../../../context/profile';
import { streaming } from '../../../context/workload';
import type { FloatDType } from '../../../dtype';
import type { Arguments } from '../../../kernels/kernel';
import { hashColumns, markColumns, tableSlots, TEAM_SLOTS } from '../../../kernels/sparse/product-pattern';
import type { factorParameters, ProductPhase } from '../../../kernels/sparse/product-pattern';
import {
  choosePushedRows,
  LOCAL_SUMS,
  pushTerms,
  sumByTeams,
  sumInDenseRows,
  WINDOW_ENTRIES,
} from '../../../kernels/sparse/product-values';
import { Resources } from '../../../resources';
import type { Task } from '../../../task';
import type { CountSummary } from '../../../vector/indexing/indices';
import { Vector } from '../../../vector/vector';
import { MAX_SPARSE_SIZE } from '../host';
import type { Pattern } from '../pattern';
import type { Indices } from './rows';

/** Two patterns to multiply, with the counts of their product's terms. */
export interface ProductOperands {
  readonly left: Pattern;
  readonly args: Arguments<typeof factorParameters> & { readonly rows: number; readonly columns: number };
  /** How many terms add up to each row. */
  readonly termCounts: Indices;
  readonly terms: CountSummary;
  /** How many elements of scratch memory the product may use: about as many as its factors have entries. */
  readonly workspace: number;
}

export type Summation = (args: Record<'left_values' | 'right_values' | 'values', Vector<FloatDType>>) => void;

export interface ProductMethod {
  /** Writes each row's length. The function that it gives lists the columns, once the lengths have become pointers. */
  count(pointers: Indices, owner: Resources): Task<(columns: Indices) => void>;
  prepareSums(pattern: Pattern, owner: Resources): Task<Summation>;
}

/** Gustavson's method. It declines a GPU, and a product with far more columns than entries. */
export function byDenseRows({
  left: { context },
  args,
  termCounts,
  terms,
  workspace,
}: ProductOperands): ProductMethod | undefined {
  const { profile, device } = context;
  const { columns } = args;
  if (profile.style !== 'cpu' || columns > 4 * workspace) return undefined;
  const affordable = Math.ceil((4 * workspace) / columns);
  const groups = Math.min(groupsFor(profile, terms.total), device.computeUnits, affordable);
  return {
    *count(pointers, owner) {
      const room = Math.ceil(Math.min(terms.total + groups * terms.longest, workspace) / groups);
      const keeping = {
        term_counts: termCounts,
        room,
        kept: owner.own(Vector.allocate(groups * room, 'int32', context)),
      };
      const mark = (phase: ProductPhase, columnIndices: Indices): void => {
        using marks = Vector.allocate(groups * columns, 'int32', context).assign(-1);
        const result = { row_pointers: pointers, column_indices: columnIndices };
        markColumns(context, phase).launch(groups, { ...args, ...result, ...keeping, marks });
      };
      mark('count', pointers);
      return (columnIndices) => mark('list', columnIndices);
    },
    *prepareSums(pattern) {
      return (operands) => {
        const { dtype } = operands.values;
        using sums = Vector.allocate(groups * columns, dtype, context).assign(0);
        sumInDenseRows(context, dtype).launch(groups, { ...args, ...pattern.args, ...operands, sums });
      };
    },
  };
}

/** The loads that it takes to find a term's place, by hashing or bisection. */
const TERM_COST = 8;

/** Terms for each member of a team, beyond which a row goes to a whole group. */
const MOST_TERMS = 512;

/** The team size whose hash table holds an average row's terms, or a part of them if most must share columns. */
function teamFor(meanTerms: number): number {
  return ceilPowerOfTwo(
    Math.max(Math.min((1.25 * meanTerms) / TEAM_SLOTS, 32), (4 * meanTerms) / MOST_TERMS),
  );
}

/** A team takes a row of up to this many steps, even if the rest of the device then idles. */
const BEARABLE_STEPS = 4096;

/** Sizes a team for an average row. Rows that take more than `most_steps` are left to `pushTerms`. */
function summingTeam(
  { groupSize, maxGroups }: Profile,
  rows: number,
  factors: number,
  terms: number,
  entries: number,
): { team_size: number; most_steps: number } {
  const wanted = Math.max(terms / Math.max(1, factors), entries / Math.max(1, rows) / LOCAL_SUMS);
  const size = Math.min(ceilPowerOfTwo(wanted), groupSize);
  const steps = factors + terms / size;
  const evenShare = (steps * size) / (maxGroups * groupSize);
  const most = Math.min(32 + (8 * steps) / Math.max(1, rows), Math.max(BEARABLE_STEPS, 2 * evenShare));
  return { team_size: size, most_steps: Math.ceil(most) };
}

/** A list that kernels append to. Its first element is its length. */
function emptyList({ context }: Pattern, room: number, owner: Resources): Indices {
  return owner.own(Vector.allocate(room + 1, 'int32', context)).set(0, 0);
}

function* itemsOf(list: Indices, owner: Resources): Task<Indices> {
  using head = list.slice(0, 1);
  const [length] = yield* head.reading();
  return owner.own(list.slice(1, 1 + length));
}

/** Rows go to small teams first, then to whole groups, and then to groups with tables in global memory. */
export function byHashing({ left, args, termCounts, terms, workspace }: ProductOperands): ProductMethod {
  const { context } = left;
  const { profile } = context;
  const { rows, columns } = args;
  const mostGroups = 8 * profile.maxGroups;
  const usualTeam = Math.min(teamFor(terms.total / Math.max(1, rows)), profile.groupSize);
  const stages = [
    { space: 'local', team_size: usualTeam, most_terms: MOST_TERMS * usualTeam },
    { space: 'local', team_size: profile.groupSize, most_terms: MAX_SPARSE_SIZE },
    { space: 'global', team_size: profile.groupSize, most_terms: MAX_SPARSE_SIZE },
  ] as const;
  const reach = Math.min(ceilPowerOfTwo(terms.total / Math.max(1, left.nnz) / 2), 32);

  return {
    *count(pointers, owner) {
      const passes: ((phase: ProductPhase, columnIndices: Indices) => void)[] = [];
      let chosen: Indices | undefined;
      for (const { space, ...team } of stages) {
        const count = chosen?.length ?? rows;
        if (count === 0) break;
        const pitch = space === 'global' ? tableSlots(terms.longest, columns) : 0;
        const wanted = Math.ceil((count * team.team_size) / profile.groupSize);
        const groups = Math.min(wanted, mostGroups, Math.ceil(workspace / pitch));
        const stage = {
          ...args,
          ...team,
          row_pointers: pointers,
          term_counts: termCounts,
          count,
          is_chosen: Number(chosen !== undefined),
          chosen: chosen ?? termCounts,
          reach,
          deferred: emptyList(left, count, owner),
          pitch,
          tables: owner.own(Vector.allocate(groups * pitch, 'int32', context)),
        };
        const pass = (phase: ProductPhase, columnIndices: Indices): void =>
          hashColumns(context, phase, space).launch(
            groups,
            { ...stage, column_indices: columnIndices },
            streaming('int32', TERM_COST * Math.min(terms.total, count * terms.longest)),
          );
        pass('count', pointers);
        passes.push(pass);
        chosen = yield* itemsOf(stage.deferred, owner);
      }
      return (columnIndices) => passes.forEach((pass) => pass('list', columnIndices));
    },

    *prepareSums(pattern, owner) {
      const common = {
        ...args,
        ...pattern.args,
        ...summingTeam(profile, rows, left.nnz, terms.total, pattern.nnz),
        is_pushed: owner.own(Vector.allocate(rows, 'uint8', context)),
      };
      using scratch = new Resources();
      const list = emptyList(left, 3 * (rows + Math.ceil(pattern.nnz / WINDOW_ENTRIES)), scratch);
      choosePushedRows(context).launch(left.rowGroups, { ...common, term_counts: termCounts, windows: list });
      const windows = owner.own((yield* itemsOf(list, scratch)).clone());
      const count = windows.length / 3;
      return (operands) => {
        const { dtype } = operands.values;
        const groups = Math.ceil((rows * common.team_size) / profile.groupSize);
        const workload = streaming(dtype, TERM_COST * terms.total);
        sumByTeams(context, dtype).launch(
          Math.min(groups, 4 * mostGroups),
          { ...common, ...operands },
          workload,
        );
        if (count === 0) return;
        pushTerms(context, dtype).launch(
          Math.min(count, 4 * mostGroups),
          { ...common, ...operands, count, windows },
          workload,
        );
      };
    },
  };
}
