import type { Profile } from '../context/profile';
import { inOrder, unrolled, type AroundBlock, type ElementWork } from './map';
import type { SimdLoop } from './simd';

export interface GridOptions {
  /** Whether some operand runs down the columns. Tiles are then square, so that it uses every cache line it loads. */
  readonly isCrossed: boolean;
  readonly aroundBlock?: AroundBlock;
  /** For a CPU. */
  readonly simd: SimdLoop;
}

/** Base-2 logarithms of the elements in a CPU's tile, of those for each GPU work-item, and of a square tile's side. */
const [CPU_TILE_BITS, DEPTH_BITS, SIDE_BITS] = [12, 2, 5];

const bitsFor = (extent: string): string => `(int)(64 - clz(${extent} - 1))`;

/**
 * A loop that does the work once for each element of a grid with `count` elements and `columns` to a row, given its `row`,
 * `column` and flat index `i`. It goes tile by tile, and divides only once for each.
 */
export function forEachCell(
  profile: Profile,
  work: ElementWork,
  { isCrossed, aroundBlock, simd }: GridOptions,
): string {
  const body = inOrder(work);
  const isCpu = profile.style === 'cpu';
  const widest = isCrossed ? `clamp(tile_bits - ${bitsFor('rows')}, ${SIDE_BITS}, 63)` : 'tile_bits';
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
          ${simd.over({ index: 'column', first: 'left', end: 'right', locate: 'const long i = row * columns + column;' }, body)}
        }
        ${aroundBlock?.after ?? ''}
      }
    }`;
  }
  const cell = `
    const int place = lane + part * GROUP_SIZE;
    const long row = top + (place >> width_bits), column = left + (place & ((1 << width_bits) - 1));
    const long i = row * columns + column;`;
  // A whole tile needs no bounds checks, so its loads can all be in flight at once.
  return `if (count > 0) {
    ${tiling}
    for (long tile = group; tile < tiles; tile += groups) {
      ${corner}
      if (top + (1 << height_bits) <= rows && left + (1 << width_bits) <= columns) {
        ${unrolled(2 ** DEPTH_BITS, cell, work)}
      } else {
        for (int part = 0; part < ${2 ** DEPTH_BITS}; part++) {
          ${cell}
          if (row < rows && column < columns) {
            ${body}
          }
        }
      }
    }
  }`;
}
