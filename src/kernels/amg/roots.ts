// Maximal independent sets at distance 1 or 2, mostly by Luby's method (Bell, Dalton and Olson, SIAM J. Sci. Comput. 34, 2012).
// There a point's state is OUT, ROOT, or while undecided its priority, which lies between the two. No kernel reads another
// point's word of the array that it writes, so the outcome does not depend on the schedule.
import type { Profile } from '../../context/profile';
import { defineKernel, input, output } from '../kernel';
import { forEach, forEachScalar } from '../map';
import { forEachRow } from '../sparse/csr';
import { forEachLink, graphParameters } from './strength';

const states = `
  #define OUT 0u
  #define ROOT UINT_MAX
  #define is_decided(state) ((state) == OUT || (state) == ROOT)`;

/** Counts, for each point, the points that link to it. */
export const countDependents = defineKernel('count_dependents', (profile) => ({
  parameters: { ...graphParameters, dependents: output('uint32') },
  body: forEachRow(profile, forEachLink('if (j != i) atomic_inc(&dependents[j]);')),
}));

/** Puts the points that have links in an order: by their `ranks`, and then by a hash. */
export const drawPriorities = defineKernel('draw_priorities', (profile) => ({
  parameters: {
    rows: 'int64',
    is_linked: input('uint32'),
    ranks: input('uint32'),
    states: output('uint32'),
  },
  prelude: states,
  body: forEach(
    profile,
    'rows',
    `uint hash = ((uint)i + 1) * 0x9e3779b1u;
     hash = (hash ^ hash >> 15) * 0x85ebca6bu;
     hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
     states[i] = is_linked[i] ? min(ranks[i], 254u) << 24 | ((hash ^ hash >> 16) & 0xffffff) | 1 : OUT;`,
  ),
}));

const greatestAround = (array: string): string => `
  uint greatest = ${array}[i];
  ${forEachLink(`greatest = max(greatest, ${array}[j]);`)}`;

/** Runs `body` for the rows whose word of `array` can still change. Most are soon decided, and cost only that load. */
const forEachUndecided = (profile: Profile, array: string, body: string): string =>
  forEachScalar(
    profile,
    'rows',
    `if (is_decided(${array}[i])) continue;
     const int begin = row_pointers[i], end = row_pointers[i + 1];
     ${body}`,
  );

/** Leaves in `nearby` the greatest state within one link. It must begin undecided. */
export const spreadStates = defineKernel('spread_states', (profile) => ({
  parameters: { ...graphParameters, states: input('uint32'), nearby: output('uint32') },
  prelude: states,
  body: forEachUndecided(profile, 'nearby', `${greatestAround('states')}\nnearby[i] = greatest;`),
}));

/** A point is out if a root is within `distance` links, and a root if nothing there has a higher priority. */
export const decideStates = defineKernel('decide_states', (profile, distance: 1 | 2) => ({
  parameters: { ...graphParameters, nearby: input('uint32'), states: output('uint32') },
  prelude: states,
  body: forEachUndecided(
    profile,
    'states',
    `${distance === 1 ? 'const uint greatest = nearby[i];' : greatestAround('nearby')}
     if (greatest == ROOT) states[i] = OUT;
     else if (greatest == states[i]) states[i] = ROOT;`,
  ),
}));

/**
 * The greedy method, for one thread. It packs aggregates more regularly. In turn, a point becomes a root unless one lies within two
 * links. A chain of one-way links must be taken from its end, or all its points would become roots, so a point with such a
 * link ahead waits for a sweep back. `marks` must begin as 0.
 */
export const sweepForRoots = defineKernel('sweep_for_roots', () => ({
  parameters: {
    ...graphParameters,
    is_linked: input('uint32'),
    marks: output('uint8'),
    roots_before: output('int32'),
  },
  prelude: `
    #define BESIDE_ROOT 1
    #define IS_ROOT 3
    #define WAITING 4`,
  body: `
    for (long turn = 0; turn < 2 * rows; turn++) {
      const bool is_forward = turn < rows;
      const int i = is_forward ? turn : 2 * rows - 1 - turn;
      if (marks[i] != (is_forward ? 0 : WAITING) || !is_linked[i]) continue;
      const int begin = row_pointers[i], end = row_pointers[i + 1];
      uchar around = 0;
      ${forEachLink('around |= marks[j];')}
      if ((around & IS_ROOT) == IS_ROOT) marks[i] = BESIDE_ROOT;
      if (around & BESIDE_ROOT) continue;

      uchar mark = IS_ROOT;
      for (int k = begin; k < end && mark; k++) {
        const int j = links[k];
        if (j == i) continue;
        bool is_mutual = j < i;
        #pragma clang loop vectorize(disable)
        for (int m = row_pointers[j], last = row_pointers[j + 1]; m < last; m++) {
          around |= marks[links[m]];
          is_mutual |= links[m] == i;
        }
        if (is_forward && !is_mutual) mark = WAITING;
        if ((around & IS_ROOT) == IS_ROOT) marks[j] = BESIDE_ROOT, mark = 0;
      }
      marks[i] = mark;
    }
    int count = 0;
    for (long i = 0; i < rows; i++) {
      roots_before[i] = count;
      count += marks[i] == IS_ROOT;
    }
    roots_before[rows] = count;`,
}));

/** Defines `root_number`, given the exclusive prefix sums of the roots: -1 for any other point. */
export const rootNumber = `
  static inline int root_number(global const int* roots_before, int point) {
    return roots_before[point + 1] > roots_before[point] ? roots_before[point] : -1;
  }`;
