import { groupsFor } from '../../../context/profile';
import type { Region } from '../../../context/memory/storage';
import type { FloatDType, Numeric } from '../../../dtype';
import type { Traversal } from '../../../kernels/formula/pass';
import type { Codec } from '../../../kernels/sparse/formats/codec';
import * as kernels from '../../../kernels/sparse/formats/diagonal';
import { FREE_SLOT } from '../../../kernels/sparse/formats/distinct';
import type { Resources } from '../../../resources';
import type { Task } from '../../../task';
import { valueAt } from '../../../vector/host';
import { alignedPitch } from '../../../vector/layout';
import { Vector } from '../../../vector/vector';
import { MAX_SPARSE_SIZE } from '../host';
import type { Pattern } from '../pattern';
import { allocateCoded, chooseCoding, plainCoding, roundCoded, SMALL_NNZ } from './coding';
import type { FormatLayout, PackedValues, StorageFormat } from './format';

/** Slots for each entry up to which diagonals still move fewer bytes than indexed formats. */
const MAX_PADDING = 1.6;

/** This many entries cost about as much as one element of an iteration's vector work. */
const ENTRIES_PER_ELEMENT = 8;

/** A kernel for one number of diagonals is up to a third quicker. Other bands share one, unless some are constant or mirrored. */
const isCommonStencil = (diagonals: number): boolean => diagonals <= 9 || diagonals === 27;

export const dia: StorageFormat = { isCandidate: ({ nnz }) => nnz >= SMALL_NNZ, layOut };

function* layOut(pattern: Pattern, owner: Resources, isDemanded: boolean): Task<FormatLayout | undefined> {
  const { context, nnz, shape } = pattern;
  using table = Vector.allocate(kernels.MAX_DIAGONALS + 1, 'int32', context).assign(FREE_SLOT);
  kernels.findOffsets(context).launch(pattern.rowGroups, { ...pattern.args, table });
  const words = yield* table.reading();
  if (words[kernels.MAX_DIAGONALS] === 1) return undefined;
  const offsets = words.filter((offset) => offset !== FREE_SLOT).sort();
  if (!isDemanded && offsets.length * shape[0] > MAX_PADDING * nnz) return undefined;

  const masks = owner.own(Vector.allocate(shape[0], kernels.maskDType(offsets.length), context));
  const firstEntries = owner.own(Vector.allocate(offsets.length, 'int32', context).assign(MAX_SPARSE_SIZE));
  const listed = owner.own(Vector.upload(offsets, 'int32', context));
  const args = { ...pattern.args, offsets: listed, masks, first_entries: firstEntries };
  kernels.maskRows(context, masks.dtype).launch(pattern.rowGroups, args);
  return new Diagonals(pattern, offsets, listed, masks, firstEntries);
}

interface Classification {
  readonly sources: kernels.DiagonalSource[];
  readonly constants: Numeric[];
  readonly isMirrored: boolean;
}

class Diagonals implements FormatLayout {
  constructor(
    private readonly pattern: Pattern,
    private readonly offsets: Int32Array,
    /** The same on the device. */
    private readonly listedOffsets: Vector,
    private readonly masks: Vector,
    /** The position of one entry of each diagonal. */
    private readonly firstEntries: Vector,
  ) {}

  *pack(values: Vector<FloatDType>, owner: Resources): Task<PackedValues> {
    const { pattern, offsets, masks } = this;
    const { context, shape } = pattern;
    const { sources, constants, isMirrored } = yield* this.#classify(values);
    const planes = sources.map((source) => (source.kind === 'stored' ? source.plane : -1));
    const planeCount = Math.max(-1, ...planes) + 1;
    const pitch = alignedPitch(shape[0]);

    // On a CPU, a dictionary would keep the loop from being vectorized.
    const coding =
      planeCount > 0
        ? yield* chooseCoding(values, owner, context.profile.style === 'gpu')
        : plainCoding(values);
    const { codec, dictionary } = coding;
    const coded = allocateCoded(coding, planeCount * pitch, owner).assign(0);
    const args: Record<string, Region | Numeric> = {
      masks,
      offsets: this.listedOffsets,
      diagonals: offsets.length,
      pitch,
      coded,
      dictionary,
      last_column: Math.max(0, shape[1] - 1),
    };
    if (planeCount > 0) {
      using uploaded = Vector.upload(planes, 'int32', context);
      kernels.packDiagonals(context, codec, masks.dtype).launch(pattern.rowGroups, {
        ...pattern.args,
        values,
        masks,
        planes: uploaded,
        pitch,
        coded,
        dictionary,
      });
    }
    offsets.forEach((offset, d) =>
      Object.assign(args, { [`offset_${d}`]: offset, [`constant_${d}`]: constants[d] }),
    );
    const isLooped = planeCount === sources.length && !isCommonStencil(planeCount);
    const traversalFor = (chosen: Codec): Traversal =>
      isLooped
        ? kernels.loopedDiagonalProduct(chosen, masks.dtype)
        : kernels.diagonalProduct(sources, chosen);
    const groups = context.profile.style === 'cpu' ? pattern.rowGroups : groupsFor(context.profile, shape[0]);
    return {
      form: 'rows',
      traversal: traversalFor(codec),
      groups,
      load: groupsFor(context.profile, pattern.nnz / ENTRIES_PER_ELEMENT),
      bytes: coded.storage.bytes + masks.storage.bytes,
      args,
      isMirrored,
      rounded(dtype, roundedOwner) {
        roundedOwner.own(pattern.share());
        const { codec: single, ...stored } = roundCoded(coding, coded, dtype, roundedOwner);
        return {
          form: 'rows',
          traversal: traversalFor(single),
          groups,
          args: { ...args, ...stored },
        };
      },
    };
  }

  /** Finds the diagonals that need no stored array (plane): constant ones, and lower ones that mirror an upper one. */
  *#classify(values: Vector<FloatDType>): Task<Classification> {
    const { pattern, offsets, masks } = this;
    const { context, shape } = pattern;
    const { dtype } = values;
    const count = offsets.length;
    const across = offsets.map((offset) =>
      offset < 0 && shape[0] === shape[1] ? offsets.indexOf(-offset) : -1,
    );

    using samples = Vector.allocate(count, dtype, context);
    using mirrors = Vector.upload(across, 'int32', context);
    using flags = Vector.allocate(3, 'uint32', context).assign(0);
    const compare = context.withoutBuildOptions(() => kernels.compareDiagonals(context, dtype, masks.dtype));
    compare.launch(pattern.rowGroups, {
      ...pattern.args,
      values,
      masks,
      diagonals: count,
      first_entries: this.firstEntries,
      mirrors,
      samples,
      flags,
    });
    const [varying, unmatched, paired] = yield* flags.reading();
    const sampled = yield* samples.reading();

    const sources = chooseSources(across, varying, unmatched);
    const constants = sources.map((_, d) => valueAt(sampled, dtype, d));
    return { sources, constants, isMirrored: paired === pattern.nnz };
  }
}

/**
 * Each list of sources is a program of its own, so only the layouts that grids give are used: the constant diagonals are
 * all of them or the outermost pairs, and either all stored lower diagonals mirror upper ones or none does.
 */
function chooseSources(across: Int32Array, varying: number, unmatched: number): kernels.DiagonalSource[] {
  const count = across.length;
  const has = (bits: number, d: number): boolean => ((bits >>> d) & 1) === 1;
  const depth = (d: number): number => Math.min(d, count - 1 - d);
  const diagonals = [...across.keys()];
  const constantPairs = Math.min(...diagonals.filter((d) => has(varying, d)).map(depth));
  const stored = diagonals.filter((d) => depth(d) >= constantPairs);
  const mirrorable = stored.filter((d) => stored.includes(across[d]));
  const mirrored = mirrorable.some((d) => has(unmatched, d)) ? [] : mirrorable;
  const planes = stored.filter((d) => !mirrored.includes(d)).reverse();
  return diagonals.map((d) => {
    if (mirrored.includes(d)) return { kind: 'mirrored', plane: planes.indexOf(across[d]) };
    return stored.includes(d) ? { kind: 'stored', plane: planes.indexOf(d) } : { kind: 'constant' };
  });
}
