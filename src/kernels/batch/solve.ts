// The kernel that solves a batch: it scales each system, prepares a method, and refines until the residual passes.
import { realOf, type FloatDType } from '../../dtype';
import { defineKernel, input, output } from '../kernel';
import { bicgstab } from './bicgstab';
import { bandLU, denseLU, sparseLU } from './lu';
import type { MethodText } from './method';
import { teamPrelude, teamVariables, type Team } from './team';

/** `unsolved`: this method failed, but a sturdier one may not. */
export const batchStatus = { solved: 0, unsolved: 1, singular: 2, notFinite: 3 };

const methods = { denseLU, bandLU, sparseLU, bicgstab };
export type BatchMethod = keyof typeof methods;

/** `x`, `y`, and the scales of the rows and columns. */
const OWN_VECTORS = 4;
const REFINEMENT_STEPS = 4;

/** The packs in the workspace of a team with packs of `width` systems. */
export function workspacePacks(
  name: BatchMethod,
  width: number,
  { order, entries, slots }: Record<'order' | 'entries' | 'slots', number>,
): number {
  const { vectors, matrices } = methods[name];
  return (OWN_VECTORS + vectors) * order + slots + (matrices.isCopied(width) ? entries : 0);
}

/** Places past the end repeat the last system, and store nothing. */
const locateSystems = `
  long systems[WIDTH], a_starts[WIDTH], b_starts[WIDTH];
  reals status;
  for (int w = 0; w < WIDTH; w++) {
    const long place = first + team * WIDTH + w, last = min(place, end_place - 1);
    systems[w] = is_listed ? listed_systems[last] : last;
    a_starts[w] = systems[w] * a_step;
    b_starts[w] = systems[w] * b_step;
    ((real*)&status)[w] = place == last ? UNSOLVED : SOLVED;
  }
  const mask is_own = status == UNSOLVED;`;

const scaleRows = ({ matrices }: MethodText): string => `
  ${matrices.stage}
  reals poison = 0;
  for_share(i, 0, order) {
    reals sum = 0;
    pack zero = 0;
    ${matrices.forEachStagedEntry(`
      sum += size_of(entry) * column_scales[j];
      zero += entry * (real)0;`)}
    row_scales[i] = scale_for(sum);
    poison += size_of(zero);
  }
  poison = team_sum(poison);
  status = status == UNSOLVED && poison != 0 ? (reals)NOT_FINITE : status;`;

const storeWhere = (chosen: string, value: string): string => `
  for (int w = 0; w < WIDTH; w++) {
    if (!lane_of(${chosen}, w)) continue;
    global element* const target = solutions + systems[w] * order * sides + side;
    for_share(j, 0, order) target[given_column(j) * sides] = ${value};
  }`;

const rightHandSide = 'gather(b, b_starts, given_row(i) * b_row + side * b_column)';

/**
 * Refinement aims at a small backward error in every row. Where x and b have zeros, that may be out of reach (Arioli, Demmel
 * and Duff, 1989), so a small one in the norm of the scaled system will do for the rows in which b is 0. If only that norm is
 * small, the solution of the first round is kept in case no other scaling gives a better one.
 */
const solveSide = ({ matrices, invert }: MethodText): string => `
  reals poison = 0;
  for_share(i, 0, order) {
    const pack given = ${rightHandSide};
    poison += poison_of(given);
    y[i] = scaled(given, row_scales[i]);
    x[i] = 0;
  }
  poison = team_sum(poison);
  status = passing && poison != 0 ? (reals)NOT_FINITE : status;
  mask active = passing && poison == 0;
  mask is_firm = 0;
  passing = 0;
  for (int step = 0; step < ${REFINEMENT_STEPS} && in_any_system(active); step++) {
    ${invert}
    for_share(j, 0, order) x[j] = either(active, x[j] + scaled(y[j], column_scales[j]), x[j]);
    sync();
    reals excesses = 0, errors = 0, bounds = 0;
    for_share(i, 0, order) {
      const pack given = ${rightHandSide};
      pack error = given;
      reals bound = size_of(given) + SMALLEST;
      ${matrices.forEachEntry(`
        const pack term = times(entry, x[j]);
        error -= term;
        bound += size_of(term);`)}
      y[i] = scaled(error, row_scales[i]);
      // All the rows in which b is 0 count for less than one of the others.
      excesses += size_of(error) <= tolerance * bound ? (reals)0 : size_of(given) > 0 ? (reals)(order + 1) : (reals)1;
      errors += size_of(y[i]);
      bounds += bound * row_scales[i];
    }
    excesses = team_sum(excesses);
    errors = team_sum(errors);
    bounds = team_sum(bounds);
    passing = active ? errors <= tolerance * bounds && errors < INFINITY : passing;
    is_firm = active ? excesses <= order : is_firm;
    active = active && excesses > 0;
  }
  if (round > 0) passing = passing && is_firm;
  is_final = is_final && is_firm;
  ${storeWhere('passing', 'element_at(x + j, w)')}`;

/** Takes the systems from `first_place` to `end_place`, of the list if it has one. The solution of one that fails is NaN. */
export const solveBatchKernel = defineKernel(
  'solve_batch',
  (_, dtype: FloatDType, name: BatchMethod, team: Team) => {
    const method = methods[name];
    return {
      groupSize: team.groupSize,
      parameters: {
        a: input(dtype),
        b: input(dtype),
        listed_systems: input('int32'),
        solutions: { ...output(dtype), isUnshared: true },
        statuses: { ...output('uint8'), isUnshared: true },
        scratch: output(dtype),
        a_step: 'int64',
        b_step: 'int64',
        b_row: 'int64',
        b_column: 'int64',
        sides: 'int64',
        first_place: 'int64',
        end_place: 'int64',
        is_listed: 'int32',
        tolerance: realOf(dtype),
        order: 'int32',
        entry_count: 'int32',
        slot_count: 'int32',
        workspace_packs: 'int64',
        ...method.matrices.parameters,
        ...method.parameters,
      },
      prelude: `
        ${teamPrelude(dtype, team)}
        #define SOLVED ${batchStatus.solved}
        #define UNSOLVED ${batchStatus.unsolved}
        #define SINGULAR ${batchStatus.singular}
        #define NOT_FINITE ${batchStatus.notFinite}
        ${method.matrices.prelude}
        ${method.prelude}`,
      body: `
        ${teamVariables(team)}
        SPACE pack *const x = workspace, *const y = x + order, *const spare = x + ${OWN_VECTORS} * order;
        SPACE pack *const factors = spare + ${method.vectors} * order, *const entries = factors + slot_count;
        SPACE reals *const row_scales = (SPACE reals*)(y + order), *const column_scales = row_scales + order;
        const long span = TEAMS * WIDTH, turns = (end_place - first_place + span - 1) / span;
        for (long turn = turns * group / groups; turn < turns * (group + 1) / groups; turn++) {
          const long first = first_place + turn * span;
          ${locateSystems}
          ${method.matrices.isCopied(team.width) ? method.matrices.load : ''}
          for_share(j, 0, order) column_scales[j] = 1;
          sync();
          mask is_regular = 0, is_singular = 0, has_solution = 0;
          for (int round = 0; round < ${method.rounds} && in_any_system(status == UNSOLVED); round++) {
            if (round > 0) {
              ${method.rescale}
            }
            ${scaleRows(method)}
            const mask pending = status == UNSOLVED;
            ${method.prepare}
            mask passing = pending && is_regular, is_final = passing;
            for (long side = 0; side < sides && in_any_system(passing); side++) {
              ${solveSide(method)}
            }
            has_solution = has_solution || passing;
            status = passing && is_final ? (reals)SOLVED : status;
          }
          status = status == UNSOLVED && has_solution ? (reals)SOLVED : status;
          status = status == UNSOLVED && is_singular ? (reals)SINGULAR : status;
          const mask has_failed = status != SOLVED;
          for (long side = 0; side < sides; side++) {
            ${storeWhere('has_failed', '(element)NAN')}
          }
          for (int w = 0; w < WIDTH; w++) {
            if (member == 0 && lane_of(is_own, w)) statuses[systems[w]] = (uchar)((const real*)&status)[w];
          }
          sync();
        }`,
    };
  },
);
