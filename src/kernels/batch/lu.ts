// LU factorizations within a team: of a dense matrix or a band with partial pivoting, or of a sparse matrix without.
//
// Each column of the factors is a run of slots, with U above the diagonal and L below it. As in LINPACK, a row swap leaves the
// earlier columns of L alone, so that they stay within the band.
import { input, type Parameters } from '../kernel';
import { repeat } from '../text';
import { denseMatrices, sparseMatrices, type MatrixText } from './matrices';
import type { MethodText } from './method';

interface Layout {
  readonly matrices: MatrixText;
  readonly parameters: Parameters;
  /** Defines `first_slot(k)`, `diagonal_slot(k)` and `end_slot(k)` for a column, `row_of(slot, k)` and `entry_slot(i, j, p)`. */
  readonly prelude: string;
  /** Whether some slots get no entry of the matrix. */
  readonly hasFill: boolean;
  readonly isPivoted: boolean;
}

const contiguousColumns = `
  #define slot_at(i, j) (diagonal_slot(j) - (j) + (i))
  #define row_of(slot, k) ((slot) - slot_at(0, k))
  #define entry_slot(i, j, p) slot_at(i, j)`;

const listedParameters = { column_starts: input('int32'), diagonal_slots: input('int32') };
const listedColumns = `
  #define first_slot(k) column_starts[k]
  #define diagonal_slot(k) diagonal_slots[k]
  #define end_slot(k) column_starts[(k) + 1]`;

const dense: Layout = {
  matrices: denseMatrices,
  parameters: {},
  prelude: `
    #define first_slot(k) ((k) * pitch)
    #define diagonal_slot(k) (first_slot(k) + (k))
    #define end_slot(k) (first_slot(k) + order)
    #define end_column(k) order
    ${contiguousColumns}`,
  hasFill: false,
  isPivoted: true,
};

const band: Layout = {
  matrices: sparseMatrices,
  parameters: { ...listedParameters, end_columns: input('int32') },
  prelude: `
    ${listedColumns}
    #define end_column(k) end_columns[k]
    ${contiguousColumns}`,
  hasFill: true,
  isPivoted: true,
};

const sparse: Layout = {
  matrices: sparseMatrices,
  parameters: {
    ...listedParameters,
    slot_rows: input('int32'),
    entry_slots: input('int32'),
    updates: input('int32'),
    panel_rests: input('int32'),
  },
  prelude: `
    ${listedColumns}
    #define row_of(slot, k) slot_rows[slot]
    #define entry_slot(i, j, p) entry_slots[p]`,
  hasFill: true,
  isPivoted: false,
};

/**
 * Each system of a pack has a pivot row of its own. A short column is blended row by row. In a long one, it is quicker to
 * swap single numbers, though the next load of a whole pack then stalls.
 */
const defineSwap = (name: string, type: string, choose: string): string => `
  static inline void ${name}(SPACE ${type}* column, int k, int end_row, mask pivot_rows) {
    if (IS_UNROLLED || (WIDTH > 1 && end_row - k <= WIDTH + 4)) {
      const ${type} top = column[k];
      ${type} pivot = top;
      for_each(i, k + 1, end_row) {
        pivot = ${choose}(pivot_rows == i, column[i], pivot);
        column[i] = ${choose}(pivot_rows == i, top, column[i]);
      }
      column[k] = pivot;
      return;
    }
    #pragma unroll
    for (int w = 0; w < (int)(sizeof(${type}) / sizeof(real)); w++) {
      SPACE real *const here = (SPACE real*)(column + k) + w, *const there = (SPACE real*)(column + lane_of(pivot_rows, w % WIDTH)) + w;
      const real kept = *here;
      *here = *there;
      *there = kept;
    }
  }`;

const swapping = defineSwap('swap_rows', 'pack', 'either') + defineSwap('swap_real_rows', 'reals', 'choose');

/** A zero pivot leaves the factors finite, so that their growth still tells a singular matrix from an unstable elimination. */
const invertPivot = `
  const pack pivot = factors[diagonal_slot(k)], reciprocal = over(from_reals((reals)1), pivot);
  const pack inverse = either(size_of(pivot) > 0, reciprocal, (pack)0);
  if (member == 0) reciprocals[k] = reciprocal;`;

/** The columns whose loads are issued before any of their stores, which a compiler cannot know to be elsewhere. */
const UNROLL = 4;

/** The last bits of a size give way to its row, so that one integer maximum finds a pivot within 2% of the largest. */
const ROW_BITS = 2 ** 14 - 1;

const eliminateWithPivots = `
  for_each(k, 0, order) {
    const int end_row = row_of(end_slot(k), k), right = end_column(k);
    SPACE pack* const column = factors + slot_at(0, k);
    // A NaN may keep its sign, and then the first row stays.
    bits best = ${ROW_BITS};
    for_run(i, k, end_row) best = max(best, (bits_of(size_of(column[i])) | ${ROW_BITS}) - (i - k));
    const mask pivot_rows = k + (~best & ${ROW_BITS});
    if (member == 0) pivots[k] = pivot_rows;
    sync();
    if (is_any(pivot_rows != k)) for_share(j, k, right) swap_rows(factors + slot_at(0, j), k, end_row, pivot_rows);
    sync();
    ${invertPivot}
    for_share(i, k + 1, end_row) column[i] = times(column[i], inverse);
    const int blocks = (right - k - 1) / ${UNROLL};
    for_each(block, 0, blocks) {
      const int j = k + 1 + block * ${UNROLL};
      ${repeat(UNROLL, (c) => `SPACE pack* const target${c} = factors + slot_at(0, j + ${c});`)}
      ${repeat(UNROLL, (c) => `const pack upper${c} = target${c}[k];`)}
      for_share(i, k + 1, end_row) {
        ${repeat(UNROLL, (c) => `const pack updated${c} = target${c}[i] - times(column[i], upper${c});`)}
        ${repeat(UNROLL, (c) => `target${c}[i] = updated${c};`)}
      }
    }
    for_each(j, k + 1 + blocks * ${UNROLL}, right) {
      SPACE pack* const target = factors + slot_at(0, j);
      const pack upper = target[k];
      for_share(i, k + 1, end_row) target[i] -= times(column[i], upper);
    }
    sync();
  }`;

/** Up to so many pivots in a row form a panel if they have the same rows below them. */
export const PANEL = 4;

/** A panel's rows are neighbours in each column, and its columns end with the same rows. */
const updateByPanel = `
  int width = 2;
  while (width <= k && panel_rests[k - width] == width) width++;
  ${repeat(PANEL, (t) => `SPACE const pack* const lower${t} = factors + end_slot(k - min(${t}, width - 1)) - height;`)}
  for (int j = 0; j < height; j++, listed += height + 1) {
    ${repeat(PANEL, (t) => `const pack upper${t} = ${t} < width ? factors[listed[0] - ${t}] : (pack)0;`)}
    for_share(i, 0, height) {
      pack updated = factors[listed[i + 1]];
      ${repeat(PANEL, (t) => `updated -= times(lower${t}[i], upper${t});`)}
      factors[listed[i + 1]] = updated;
    }
  }`;

/**
 * For each entry in a pivot's row of U, `updates` lists its slot, and then the slots that its products with L go to. A pivot
 * with `panel_rests` more in its panel updates only their rows and columns, and the last one updates the rest for all.
 */
const eliminateInOrder = `
  global const int* listed = updates;
  for_each(k, 0, order) {
    const int height = end_slot(k) - diagonal_slot(k) - 1, rest = panel_rests[k];
    SPACE pack* const column = factors + diagonal_slot(k) + 1;
    ${invertPivot}
    for_share(i, 0, height) column[i] = times(column[i], inverse);
    if (k > 0 && panel_rests[k - 1] == 1) {
      ${updateByPanel}
    } else {
      for (int j = 0; j < height; j++, listed += height + 1) {
        const pack upper = factors[listed[0]];
        const int end = j < rest || rest == 0 ? height : rest;
        for_share(i, 0, end) factors[listed[i + 1]] -= times(column[i], upper);
      }
    }
    sync();
  }`;

const fill = ({ matrices, hasFill }: Layout, value: string): string => `
  ${hasFill ? 'for_share(slot, 0, slot_count) factors[slot] = 0;\nsync();' : ''}
  for_share(i, 0, order) {
    ${matrices.forEachStagedEntry(`factors[entry_slot(i, j, p)] = ${value};`)}
  }
  sync();`;

/** For an estimate, each step first moves its unknown away from 0 by the `noise` of its row, which is |L|·`row_sums`. */
function substitute({ isPivoted }: Layout, isEstimate: boolean): string {
  const estimating = (text: string): string => (isEstimate ? text : '');
  const nudged = `y[k]${estimating(' + from_reals(real_parts(y[k]) < 0 ? -noise[k] : noise[k])')}`;
  const swaps = `
    swap_rows(y, k, row_of(end_slot(k), k), pivots[k]);
    ${estimating('swap_real_rows(noise, k, row_of(end_slot(k), k), pivots[k]);')}`;
  const forwardHead = `
    if (member == 0) {
      ${isPivoted ? swaps : ''}
      ${estimating(`noise[k] += row_sums[k];\ny[k] = ${nudged};`)}
    }
    sync();`;
  return `
    for_each(k, 0, order) {
      ${isPivoted || isEstimate ? forwardHead : ''}
      const pack known = y[k];
      ${estimating('const reals row_sum = row_sums[k];')}
      const int end = end_slot(k);
      for_share(slot, diagonal_slot(k) + 1, end) {
        const pack lower = factors[slot];
        const int i = row_of(slot, k);
        y[i] -= times(lower, known);
        ${estimating('noise[i] += size_of(lower) * row_sum;')}
      }
      sync();
    }
    // Each unknown is stored only at the end, so that a step needs one barrier.
    for_each(done, 0, order) {
      const int k = order - 1 - done, end = diagonal_slot(k);
      const pack known = times(${nudged}, reciprocals[k]);
      for_share(slot, first_slot(k), end) y[row_of(slot, k)] -= times(factors[slot], known);
      sync();
    }
    for_share(k, 0, order) y[k] = times(${nudged}, reciprocals[k]);
    sync();`;
}

/** Partial pivoting seldom lets the rows of U grow by more than this on average. */
const USUAL_GROWTH = 256;

/**
 * The factors are those of A + E, with |E| about ε|L||U|. For any positive v, the largest element of |A⁻¹||E|v over v bounds
 * the spectral radius of A⁻¹E (Collatz and Wielandt), which is at least 1 if A is singular. Here v is `column_scales`, and
 * the product is estimated by a solve whose signs are chosen to make it grow, after Cline, Moler, Stewart and Wilkinson (1979).
 */
const estimateCondition = (layout: Layout): string => `
  for_share(i, 0, order) {
    y[i] = 0;
    noise[i] = row_sums[i] = 0;
  }
  sync();
  for_each(k, 0, order) {
    const int end = diagonal_slot(k) + 1;
    for_share(slot, first_slot(k), end) row_sums[row_of(slot, k)] += size_of(factors[slot]);
    sync();
  }
  ${substitute(layout, true)}
  reals doubts = 0, growth = 0;
  for_share(i, 0, order) {
    gains[i] = size_of(y[i]);
    doubts += 4 * EPSILON * gains[i] < 1 ? (reals)0 : (reals)1;
    growth += row_sums[i];
  }
  is_regular = team_sum(doubts) == 0;
  ${layout.isPivoted ? `growth = team_sum(growth);\nis_singular = !is_regular && growth < (real)${USUAL_GROWTH} * order;` : ''}`;

/** A step of the power method, towards the scales for which that bound is least. */
const followEstimate = `
  reals total = 0;
  for_share(j, 0, order) total += gains[j];
  total = team_sum(total);
  for_share(j, 0, order) {
    const reals change = scale_for(sqrt(total) / (1 + gains[j]));
    column_scales[j] *= total < INFINITY ? change : (reals)1;
  }`;

/** The other start, for columns whose sizes are too far apart to share a row's scale. */
const startFromColumns = (layout: Layout): string => `
  ${layout.matrices.stage}
  ${fill(layout, 'entry')}
  for_share(k, 0, order) {
    reals sum = 0;
    for_each(slot, first_slot(k), end_slot(k)) sum += size_of(factors[slot]);
    column_scales[k] = scale_for(sum);
  }`;

const [RESTART_ROUND, ROUNDS] = [4, 8];

function luMethod(layout: Layout): MethodText {
  const { matrices, parameters, isPivoted } = layout;
  return {
    matrices,
    parameters,
    prelude: `
      ${layout.prelude}
      ${isPivoted ? swapping : ''}
      #define reciprocals spare
      #define noise ((SPACE reals*)(reciprocals + order))
      #define gains noise
      #define row_sums (noise + order)
      #define pivots ((SPACE mask*)(row_sums + order))`,
    vectors: 4,
    rounds: isPivoted ? ROUNDS : 2,
    prepare: `
      ${fill(layout, 'scaled(scaled(entry, column_scales[j]), row_scales[i])')}
      ${isPivoted ? eliminateWithPivots : eliminateInOrder}
      ${estimateCondition(layout)}`,
    rescale: `
      ${isPivoted ? `if (round == ${RESTART_ROUND}) {\n${startFromColumns(layout)}\n} else {\n${followEstimate}\n}` : followEstimate}
      sync();`,
    invert: substitute(layout, false),
  };
}

export const denseLU = luMethod(dense);
export const bandLU = luMethod(band);
export const sparseLU = luMethod(sparse);
