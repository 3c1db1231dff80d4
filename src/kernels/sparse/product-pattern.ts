// Where a product of two sparse matrices has entries. Each method runs twice: to count the columns of each row, and
// then to list them, in any order.
import { defineKernel, input, output } from '../kernel';
import { forEachScalar, shortLoop } from '../map';

export const factorParameters = {
  rows: 'int64',
  left_pointers: input('int32'),
  left_columns: input('int32'),
  right_pointers: input('int32'),
  right_columns: input('int32'),
} as const;

/** Counting writes the lengths to `row_pointers`. Listing reads the finished pointers there. */
const resultParameters = { row_pointers: output('int32'), column_indices: output('int32') };

export type ProductPhase = 'count' | 'list';

/** Bounds the length of each row of the product: from above by its terms, and from below by the longest row added. */
export const boundRows = defineKernel('bound_rows', (profile) => ({
  parameters: { ...factorParameters, term_counts: output('int32'), least_lengths: output('int32') },
  body: forEachScalar(
    profile,
    'rows',
    `int terms = 0, longest = 0;
     #pragma clang loop vectorize(disable)
     for (int k = left_pointers[i]; k < left_pointers[i + 1]; k++) {
       const int length = right_pointers[left_columns[k] + 1] - right_pointers[left_columns[k]];
       terms += length;
       longest = max(longest, length);
     }
     term_counts[i] = terms;
     least_lengths[i] = longest;`,
  ),
}));

/** For CPUs: assigns small blocks of rows `i` to the groups cyclically, so that a few groups get equal work. */
export const forEachRowCyclically = (body: string): string => `
  const long block_rows = rows / (32 * groups) + 1;
  for (long block = group * block_rows; block < rows; block += groups * block_rows) {
    const int block_end = min(block + block_rows, rows);
    for (int i = block; i < block_end; i++) {
      ${body}
    }
  }`;

/** For CPUs: visits the terms of row `i`. Entry `k` on the left meets entry `m` on the right, in `column`. */
export const forEachTerm = (body: string, { before = '', condition = '' } = {}): string => `
  for (long k = left_pointers[i], left_end = left_pointers[i + 1]; k < left_end; k++) {
    const long right_end = right_pointers[left_columns[k] + 1];
    ${before}
    #pragma clang loop vectorize(disable) unroll(disable)
    for (long m = right_pointers[left_columns[k]]; m < right_end${condition && ` && ${condition}`}; m++) {
      const int column = right_columns[m];
      ${body}
    }
  }`;

/**
 * Gustavson's method, for CPUs. Each group notes in `marks`, which start at -1, the last row to reach each column. While
 * counting, it also keeps the columns in its `room` elements of `kept`, so that listing only copies the rows that fitted.
 */
export const markColumns = defineKernel('mark_columns', (profile, phase: ProductPhase) => {
  // A repeated column is written too, and overwritten by the next. That avoids an unpredictable branch.
  const mark = 'found += marks[column] != i;\nmarks[column] = i;';
  const row = {
    count: `int found = 0;
      if (used + term_counts[i] <= room) {
        ${forEachTerm(`kept[used + found] = column;\n${mark}`)}
        used += found;
      } else {
        ${forEachTerm(mark)}
      }
      row_pointers[i] = found;`,
    list: `long found = row_pointers[i];
      const long end = row_pointers[i + 1];
      if (used + term_counts[i] <= room) {
        ${shortLoop(profile)}
        while (found < end) column_indices[found++] = kept[used++];
        continue;
      }
      ${forEachTerm(`column_indices[found] = column;\n${mark}`, { condition: 'found < end' })}`,
  };
  return {
    parameters: {
      ...factorParameters,
      ...resultParameters,
      term_counts: input('int32'),
      columns: 'int64',
      marks: output('int32'),
      room: 'int64',
      kept: output('int32'),
    },
    body: `
      marks += group * columns;
      kept += group * room;
      long used = 0;
      ${forEachRowCyclically(row[phase])}`,
  };
});

/** Slots of a hash table in local memory for each member of its team, and how many of them a row may fill. */
export const TEAM_SLOTS = 16;
const TEAM_COLUMNS = 13;

/** The size of a table in global memory, for a row of so many terms. */
export const tableSlots = (terms: number, columns: number): number =>
  Math.min(Math.floor(1.5 * terms), Math.floor(columns / 32)) + 1;

/**
 * For GPUs. A team of `team_size` work-items puts a row's columns into a hash table, `reach` of them side by side along
 * each row on the right. It takes `count` rows: those in `chosen`, or else the first. A row with more than `most_terms`
 * or too many columns for a local table is left out, and counting appends it to `deferred`, after that list's length.
 * A table that has a bit for each column is used as a bitmap instead, and so has room for any row.
 * Global tables take any row. They are `pitch` apart in `tables`, and need a team as large as the group.
 */
export const hashColumns = defineKernel(
  'hash_columns',
  (_, phase: ProductPhase, space: 'local' | 'global') => {
    const table = {
      local: `
      const uint slots = ${TEAM_SLOTS} * team, room = slots > columns / 32 ? columns : ${TEAM_COLUMNS} * team;
      local int* table = local_tables + own * slots;
      for (uint slot = lane; slot < ${TEAM_SLOTS} * GROUP_SIZE; slot += GROUP_SIZE) local_tables[slot] = -1;`,
      global: `
      const uint room = term_counts[i], slots = min(room + room / 2, columns / 32) + 1;
      global int* table = tables + group * pitch;
      for (uint slot = lane; slot < slots; slot += GROUP_SIZE) table[slot] = -1;`,
    };
    const takeColumn = `{
    place = atomic_inc(&found[own]);
    ${phase === 'list' ? 'column_indices[begin + place] = column;' : ''}
  }`;
    const storeCount = `
    if (is_present && member == 0) {
      if (is_taken && found[own] <= room) row_pointers[i] = found[own];
      else deferred[1 + atomic_inc(deferred)] = i;
    }`;
    return {
      parameters: {
        ...factorParameters,
        ...resultParameters,
        term_counts: input('int32'),
        columns: 'uint32',
        count: 'uint32',
        is_chosen: 'uint32',
        chosen: input('int32'),
        team_size: 'uint32',
        reach: 'uint32',
        most_terms: 'int32',
        deferred: output('int32'),
        ...(space === 'global' && ({ pitch: 'int64', tables: output('int32') } as const)),
      },
      body: `
      ${space === 'local' ? `local int local_tables[${TEAM_SLOTS} * GROUP_SIZE];` : ''}
      local uint found[GROUP_SIZE];
      const uint team = min(team_size, (uint)GROUP_SIZE), teams = GROUP_SIZE / team, width = min(reach, team);
      const uint own = lane / team, member = lane % team, down = member / width, across = member % width;
      const uint height = team / width;
      for (uint first = group * teams; first < count; first += groups * teams) {
        const bool is_present = first + own < count;
        const int i = !is_present ? 0 : is_chosen ? chosen[first + own] : first + own;
        ${table[space]}
        if (member == 0) found[own] = 0;
        ${phase === 'list' ? 'const uint begin = row_pointers[i], length = row_pointers[i + 1] - begin;' : ''}
        const bool is_taken = is_present && term_counts[i] <= most_terms${phase === 'list' ? ' && length <= room' : ''};
        const uint left_begin = left_pointers[i], left_end = is_taken ? left_pointers[i + 1] : 0;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_${space.toUpperCase()}_MEM_FENCE);

        // Each member stops at its first column past the room, so the table never fills up.
        uint place = 0;
        for (uint k = left_begin + down; k < left_end && place < room; k += height) {
          const uint right_end = right_pointers[left_columns[k] + 1];
          for (uint m = right_pointers[left_columns[k]] + across; m < right_end && place < room; m += width) {
            const int column = right_columns[m];
            if (slots > columns / 32) {
              const uint bit = 1u << column % 32;
              if (atomic_and(&table[column / 32], ~bit) & bit) ${takeColumn}
              continue;
            }
            uint slot = mul_hi(column * 0x9e3779b1u, slots);
            // The atomic's result is used only inside the loop: llvmpipe loses it for work-items that leave early.
            for (bool is_placed = false; !is_placed; slot = slot + 1 < slots ? slot + 1 : 0) {
              const int held = atomic_cmpxchg(&table[slot], -1, column);
              is_placed = held < 0 || held == column;
              if (held < 0) ${takeColumn}
            }
          }
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_${space.toUpperCase()}_MEM_FENCE);
        ${phase === 'count' ? storeCount : ''}
      }`,
    };
  },
);
