import type { Profile } from '../../context/profile';
import type { Storage } from '../../context/storage';
import { packWidth } from '../../kernels/fft/pack';
import { Mode } from '../../kernels/fft/ports';
import { stageKernel, type StageShape } from '../../kernels/fft/stage';
import { checkTransformSize, planFor, type Stage } from './plan';
import { Port, spaceFor, type Batch } from './port';
import { startOf, uploadedTable } from './roots';

/** A stage over so few takes the device less time than its launch takes the host. */
const BRIEF_ELEMENTS = 2048;

/** Sets `target` to `scale` times the forward transform of `source`. The length `hasPlan`, and they do not overlap. */
export function stockham(batch: Batch, source: Port, target: Port, scale: number): void {
  const { context, dtype, blocks, length, inner } = batch;
  checkTransformSize(blocks * length * inner);
  const { shape, stages } = planFor(context, dtype, blocks, length, inner);
  if (stages.length === 1) return runStage(batch, shape, stages[0], source, target, scale);

  // The stages go back and forth between two buffers, of which the target is one if it has the room.
  const isRoomy =
    (target.mode & ~Mode.conjugated) === 0 && target.skip === 0 && target.limit === length * inner;
  using spare = spaceFor(batch);
  using second: Storage | undefined = stages.length > 2 && !isRoomy ? spaceFor(batch) : undefined;
  const other = second ? Port.over(second, batch) : target;
  let from = source;
  stages.forEach((stage, index) => {
    const left = stages.length - 1 - index;
    const to = left === 0 ? target : left % 2 === 1 ? Port.over(spare, batch) : other;
    // Scaling first keeps the sums of an inverse from overflowing.
    runStage(batch, shape, stage, from, to, index === 0 ? scale : 1);
    from = to;
  });
}

export const tuning = { least: 512, groups: 0.5 };

/** The log₂ of a tile's width in packs: as wide as fits, unless that leaves part of the device idle. */
function widthBitsFor(
  profile: Profile,
  capacity: number,
  length: number,
  choices: number,
  lines: number,
): number {
  const isCpu = profile.style === 'cpu';
  const width = packWidth(profile);
  const fits = (bits: number): boolean => length << bits <= capacity && width << (bits - 1) < choices;
  const isWanted = (bits: number): boolean =>
    length << bits <= (isCpu ? 128 : tuning.least) ||
    lines / (width << bits) >= profile.maxGroups * tuning.groups;
  let bits = 0;
  while (fits(bits + 1) && isWanted(bits + 1)) bits++;
  return bits;
}

function runStage(
  batch: Batch,
  shape: StageShape,
  stage: Stage,
  source: Port,
  target: Port,
  scale: number,
): void {
  const { context, blocks } = batch;
  const { profile } = context;
  const { length, span, roots } = stage;
  const stride = (batch.length * batch.inner) / (length * span);
  const lines = blocks * span * stride;
  const choices = stride > 1 ? stride : span > 1 ? span : blocks;
  const widthBits = widthBitsFor(profile, shape.capacity, length, choices, lines);
  const tiles = (lines / choices) * Math.ceil(choices / (packWidth(profile) << widthBits));
  using table = uploadedTable(context, stage.tableKey, stage.table);
  const start = startOf(table);
  const hasWeights = Boolean(source.weights ?? target.weights) || target.skip > 0;
  const args = {
    blocks,
    length,
    span,
    stride,
    radices: stage.radices,
    width_bits: widthBits,
    twiddles_at: roots.size,
    roots: start,
    fine_bits: roots.fineBits,
    source,
    source_pitch: source.pitch,
    source_limit: source.limit,
    source_mode: source.mode,
    source_weights: source.weights ?? start,
    target,
    target_pitch: target.pitch,
    target_limit: target.limit,
    target_mode: target.mode,
    target_weights: target.weights ?? start,
    target_skip: target.skip,
    scale,
  };
  stageKernel(context, shape, hasWeights).launch(tiles, args, lines * length <= BRIEF_ELEMENTS);
}
