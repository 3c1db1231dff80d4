import type { Region } from '../../../context/memory/storage';
import type { FloatDType } from '../../../dtype';
import { blockRowProduct } from '../../../kernels/sparse/formats/blocks';
import { encodeValues } from '../../../kernels/sparse/formats/codec';
import {
  BLOCK_TERMS,
  blockedProduct,
  sumPieces,
  sweptProduct,
} from '../../../kernels/sparse/formats/compressed';
import type { Resources } from '../../../resources';
import { repeatWhile } from '../../../cooperative-loops';
import type { Task } from '../../../task';
import { gatherInto } from '../../../vector/gather';
import { Vector } from '../../../vector/vector';
import type { Pattern } from '../pattern';
import { allocateCoded, chooseCoding, type CodedValues } from './coding';
import { denseBlocksOf } from './dense-blocks';
import type { FormatLayout, StorageFormat } from './format';
import { findFrequentColumns } from './frequent-columns';

const MIN_PIECE = 2 * BLOCK_TERMS;

export const csr: StorageFormat = { isCandidate: () => true, layOut: layOutRows };

/** Compressed rows are the pattern's own form, so this never declines. */
export function* layOutRows(pattern: Pattern, owner: Resources): Task<FormatLayout> {
  if (pattern.context.profile.style === 'gpu') return yield* layOutBlocks(pattern, owner);
  const blocks = yield* denseBlocksOf(pattern);
  return {
    *pack(values, valuesOwner) {
      const { codec, ...args } = yield* encode(values, valuesOwner);
      return {
        form: 'rows',
        traversal: blocks ? blockRowProduct(codec, blocks.size) : sweptProduct(codec),
        groups: pattern.rowGroups,
        args: { ...pattern.args, ...args, ...(blocks && { block_columns: blocks.columns }) },
      };
    },
  };
}

function* layOutBlocks(pattern: Pattern, owner: Resources): Task<FormatLayout> {
  const { context } = pattern;
  const plan = yield* planBlocks(yield* pattern.rowPointers.reading());
  const blocks = owner.own(Vector.upload(Int32Array.from(plan.blocks), 'int32', context));
  const pieces = owner.own(Vector.upload(Int32Array.from(plan.pieces), 'int32', context));
  const [blockCount, pieceCount] = [blocks.length / 4, pieces.length / 2];
  // Finding frequent columns takes a pass, so it is tried only where very long rows suggest a power law.
  const frequent = pieceCount > 0 ? yield* findFrequentColumns(pattern, owner) : undefined;
  const hasFrequent = frequent !== undefined;
  // Groups spend much of their time at barriers, so the device needs more of them than usual.
  const groups = Math.max(1, Math.min(blockCount, 2 * context.profile.maxGroups));
  return {
    *pack(values, valuesOwner) {
      const { codec, ...coding } = yield* encode(values, valuesOwner);
      const pieceSums = valuesOwner.own(Vector.allocate(pieceCount, values.dtype, context));
      const args = {
        ...pattern.args,
        ...coding,
        blocks,
        block_count: blockCount,
        pieces,
        piece_sums: pieceSums,
        column_indices: frequent?.columnIndices ?? pattern.columnIndices,
        frequent_x: valuesOwner.own(Vector.allocate(frequent?.columns.length ?? 0, values.dtype, context)),
      };
      const prepare = (x: Region): void => {
        if (frequent) gatherInto(args.frequent_x, x, frequent.columns);
        sumPieces(context, codec, hasFrequent).launch(pieceCount, { ...args, x });
      };
      return {
        form: 'rows',
        traversal: blockedProduct(codec, hasFrequent),
        groups,
        plainGroups: Math.max(1, blockCount),
        args,
        prepare: pieceCount > 0 ? prepare : undefined,
      };
    },
  };
}

/** Cuts the rows into the blocks and pieces that `blockedProduct` describes. */
function* planBlocks(rowPointers: Int32Array): Task<{ blocks: number[]; pieces: number[] }> {
  const rows = rowPointers.length - 1;
  const blocks: number[] = [];
  const pieces: number[] = [];
  let row = 0;
  const addBlock = (): number => {
    const firstRow = row++;
    const begin = rowPointers[firstRow];
    const end = rowPointers[row];
    if (end - begin > BLOCK_TERMS) {
      const size = Math.max(MIN_PIECE, Math.ceil((end - begin) / BLOCK_TERMS));
      blocks.push(firstRow, 1, ~(pieces.length / 2), Math.ceil((end - begin) / size));
      for (let start = begin; start < end; start += size) pieces.push(start, Math.min(start + size, end));
    } else {
      const limit = Math.min(rows, firstRow + BLOCK_TERMS);
      while (row < limit && rowPointers[row + 1] - begin <= BLOCK_TERMS) row++;
      blocks.push(firstRow, row - firstRow, begin, rowPointers[row] - begin);
    }
    return row - firstRow;
  };
  yield* repeatWhile(() => row < rows, addBlock);
  return { blocks, pieces };
}

/** Codes values in the order that they have. */
export function* encode(values: Vector<FloatDType>, owner: Resources): Task<CodedValues> {
  const { context, length: count } = values;
  const coding = yield* chooseCoding(values, owner);
  const { codec, dictionary } = coding;
  if (codec.kind === 'plain' || codec.kind === 'constant') return { ...coding, coded: values };
  const coded = allocateCoded(coding, count, owner);
  encodeValues(context, codec).launchOver(count, { count, values, coded, dictionary });
  return { ...coding, coded };
}
