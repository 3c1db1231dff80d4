import type { Profile } from '../context/profile';
import type { AroundBlock } from './map';

export interface GridOptions {
  /** Whether some operand runs down the columns. Tiles are then square, so that it uses every cache line it loads. */
  readonly isCrossed: boolean;
  readonly aroundBlock?: AroundBlock;
}

// Sizes are base-2 logarithms.
const CPU_TILE_BITS = 12;
/** The elements that a work-item of a GPU has in each tile. */
const DEPTH_BITS = 2;
/** How wide a tile is, unless the grid is too narrow or too low for that. */
const WIDTH_BITS = { crossed: 5, gpu: 8, cpu: CPU_TILE_BITS };

const bitsFor = (extent: string): string => `(int)(64 - clz(${extent} - 1))`;

/**
 * A loop that runs `body` once for each element of a grid with `count` elements and `columns` to a row, given its `row`,
 * `column` and flat index `i`. It goes tile by tile, and divides only once for each.
 */
export function forEachCell(profile: Profile, body: string, { isCrossed, aroundBlock }: GridOptions): string {
  const isCpu = profile.style === 'cpu';
  const usualBits = WIDTH_BITS[isCrossed ? 'crossed' : profile.style];
  const widest = `max(tile_bits - ${bitsFor('rows')}, ${usualBits})`;
  const tiling = `
    const long rows = count / columns;
    const int tile_bits = ${isCpu ? CPU_TILE_BITS : `${DEPTH_BITS} + 31 - clz(GROUP_SIZE)`};
    const int width_bits = min(min(${bitsFor('columns')}, tile_bits), ${widest}), height_bits = tile_bits - width_bits;
    const long across = ((columns - 1) >> width_bits) + 1, tiles = across * (((rows - 1) >> height_bits) + 1);`;
  const corner = 'const long top = tile / across << height_bits, left = tile % across << width_bits;';
  if (isCpu) {
    return `if (count > 0) {
      ${tiling}
      for (long tile = tiles * group / groups; tile < tiles * (group + 1) / groups; tile++) {
        ${corner}
        const long bottom = min(top + (1 << height_bits), rows), right = min(left + (1 << width_bits), columns);
        ${aroundBlock?.before ?? ''}
        for (long row = top; row < bottom; row++) {
          #pragma clang loop vectorize(assume_safety) vectorize_width(8) interleave_count(1)
          for (long column = left; column < right; column++) {
            const long i = row * columns + column;
            ${body}
          }
        }
        ${aroundBlock?.after ?? ''}
      }
    }`;
  }
  const lanesAcross = 2 ** (usualBits - DEPTH_BITS);
  // In a whole tile of the usual shape, a work-item's elements lie at constant distances in one row. The compiler then
  // knows that they differ, and has all their loads in flight before the first store.
  return `if (count > 0) {
    ${tiling}
    for (long tile = group; tile < tiles; tile += groups) {
      ${corner}
      if (width_bits == ${usualBits} && top + (1 << height_bits) <= rows && left + (1 << width_bits) <= columns) {
        const long row = top + lane / ${lanesAcross}, first = left + lane % ${lanesAcross};
        #pragma unroll
        for (int part = 0; part < ${2 ** DEPTH_BITS}; part++) {
          const long column = first + part * ${lanesAcross}, i = row * columns + column;
          ${body}
        }
      } else {
        #pragma unroll 1
        for (int place = lane; place < 1 << tile_bits; place += GROUP_SIZE) {
          const long row = top + (place >> width_bits), column = left + (place & ((1 << width_bits) - 1));
          const long i = row * columns + column;
          if (row < rows && column < columns) {
            ${body}
          }
        }
      }
    }
  }`;
}
