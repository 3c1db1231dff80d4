// Shapes the batch kernel for a device, and runs it.
import { ceilPowerOfTwo, isEmulated, isPoclCpu } from '../../context/profile';
import { shareOfLaunch, streaming } from '../../context/workload';
import { dtypes, partsOf } from '../../dtype';
import { solveBatchKernel, workspacePacks, type BatchMethod } from '../../kernels/batch/solve';
import { denseSlots } from '../../kernels/batch/matrices';
import type { Team, Workspace } from '../../kernels/batch/team';
import type { Arguments } from '../../kernels/kernel';
import { roundUp } from '../../matrix/dense/blocks';
import { simdWidth } from '../../matrix/dense/gemm/tilings';
import type { Task } from '../../task';
import { Vector } from '../../vector/vector';
import type { Batch } from './batch';

/** One method's turn at a batch. */
export interface KernelStage {
  readonly method: BatchMethod;
  /** The elements that it keeps of a matrix, and of its factors. */
  readonly entries: number;
  readonly slots: number;
  readonly longestRow: number;
  /** About how many multiplications it takes to prepare for one system, and to solve for one right-hand side. */
  readonly work: { readonly prepare: number; readonly solve: number };
  /** For the parameters of the method and its matrices. */
  args(): Arguments;
}

/** On a GPU, dense systems up to each of these orders share a kernel, which keeps them in local memory if they fit. */
const LOCAL_ORDERS = [8, 16, 32, 48, 64];
/** A matrix of up to so many bytes fits a GPU work-item's registers. */
const PRIVATE_BYTES = 512;
const MOST_MEMBERS = 64;
/** For the workspaces of all teams together. */
const SCRATCH_BYTES = 2 ** 29;
/** The fewest multiplications that are worth a CPU thread of their own. */
const GRAIN = 2 ** 18;
/** About a tenth of a second for each compute unit, after which an abort is heeded. */
const WORK_BETWEEN_CHECKS = 2 ** 29;

/** With pivoting, a singular or badly scaled system is factorized several times. */
const RETRY_ALLOWANCE = 4;

/** A step of a GPU's team may wait half a microsecond for memory, so this many stay within a second. */
const MOST_STEPS = 2 ** 20;
const BARRIERS_PER_ROW = 12;

const densePacks = (order: number): number =>
  workspacePacks('denseLU', 1, { order, entries: denseSlots(order), slots: denseSlots(order) });

function teamFor({ context, dtype, layout: { order } }: Batch, method: BatchMethod): Team {
  const { profile, device } = context;
  const { bytes } = dtypes[dtype];
  const team = (
    width: number,
    members: number,
    groupSize: number,
    workspace: Workspace = { space: 'global' },
  ): Team => ({
    key: [width, members, groupSize, Object.values(workspace)].join(),
    width,
    members,
    groupSize,
    workspace,
  });
  const isNative = !isEmulated(profile, dtype);
  if (profile.style === 'cpu')
    return team(isNative ? Math.min(simdWidth(device, dtype), 16 / partsOf(dtype)) : 1, 1, 1);
  if (method === 'denseLU' && isNative && order <= LOCAL_ORDERS[0] && order ** 2 * bytes <= PRIVATE_BYTES)
    return team(1, 1, Math.min(MOST_MEMBERS, profile.groupSize), {
      space: 'private',
      packs: densePacks(order),
      order,
    });
  // PoCL copies the code that follows each conditional barrier, and would never finish compiling a team's kernel.
  if (isPoclCpu(device)) return team(1, 1, profile.groupSize);

  const most = method === 'denseLU' ? LOCAL_ORDERS.find((limit) => order <= limit) : undefined;
  const wanted = method === 'denseLU' ? ceilPowerOfTwo(most ?? MOST_MEMBERS) : order <= 64 ? 8 : 32;
  // A group of one warp pays almost nothing for its barriers.
  const groupSize = Math.min(Math.max(32, wanted), profile.groupSize);
  const members = Math.min(wanted, groupSize);
  const packs = most ? densePacks(most) : Infinity;
  const fits = (packs * (groupSize / members) + groupSize) * bytes <= device.limits.localMemory;
  return team(1, members, groupSize, fits ? { space: 'local', packs } : undefined);
}

interface LaunchShape {
  readonly team: Team;
  /** The length of a team's workspace, and the elements of all those in global memory. */
  readonly packs: number;
  readonly scratchLength: number;
  /** The systems that a group takes at a time. */
  readonly span: number;
  readonly groups: number;
  readonly systemsPerLaunch: number;
}

/** Gives nothing if a workspace would not fit, or if one system alone would keep a GPU too long. */
function shapeFor(batch: Batch, stage: KernelStage, systems: number): LaunchShape | undefined {
  const { context, dtype, layout, signal } = batch;
  const { profile, device, runtime } = context;
  const team = teamFor(batch, stage.method);
  const work = stage.work.prepare + layout.sides * stage.work.solve;
  const packs = workspacePacks(stage.method, team.width, { ...stage, order: layout.order });
  const span = (team.width * team.groupSize) / team.members;
  const groupScratch = team.workspace.space === 'global' ? packs * span : 0;
  const { total, buffer } = runtime.pool.capacity;
  const room = Math.min(SCRATCH_BYTES, total / 8, buffer) / dtypes[dtype].bytes;
  const mostWork = work * (['denseLU', 'bandLU'].includes(stage.method) ? RETRY_ALLOWANCE : 1);
  const steps = mostWork / team.members + BARRIERS_PER_ROW * layout.order;
  if (groupScratch > room || (profile.launchWork < Infinity && team.members > 1 && steps > MOST_STEPS))
    return undefined;

  const busy =
    profile.style === 'cpu'
      ? Math.min(profile.maxGroups, Math.ceil((systems * work) / GRAIN))
      : 8 * profile.maxGroups;
  const groups = Math.min(
    Math.ceil(systems / span),
    groupScratch > 0 ? Math.min(busy, Math.floor(room / groupScratch)) : Infinity,
  );
  const share = Math.max(
    shareOfLaunch(profile, streaming(dtype, mostWork)),
    signal ? work / WORK_BETWEEN_CHECKS / device.computeUnits : 0,
  );
  const systemsPerLaunch = roundUp(Math.min(systems, 1 / share), span * device.computeUnits);
  return { team, packs, scratchLength: groups * groupScratch, span, groups, systemsPerLaunch };
}

/** Solves those of the unsolved systems that the method can. */
export function* runKernel(batch: Batch, stage: KernelStage): Task<void> {
  const { context, dtype, layout, statuses } = batch;
  if (batch.isSettled) return;
  const listed = batch.isUntouched ? undefined : batch.unsolved;
  const places = listed?.length ?? layout.count;
  const shape = shapeFor(batch, stage, places);
  if (!shape) return;

  using list = listed && Vector.upload(listed, 'int32', context);
  using results = Vector.allocate(layout.count, 'uint8', context);
  using scratch = Vector.allocate(shape.scratchLength, dtype, context);
  if (listed) results.write(statuses);
  // Fast math would remove the tests for NaN.
  const kernel = context.withoutBuildOptions(() =>
    solveBatchKernel(context, dtype, stage.method, shape.team),
  );
  for (let first = 0; first < places; first += shape.systemsPerLaunch) {
    if (first > 0) yield* context.runtime.finish();
    const end = Math.min(first + shape.systemsPerLaunch, places);
    kernel.launch(Math.min(shape.groups, Math.ceil((end - first) / shape.span)), {
      a: layout.a.layout,
      a_step: layout.aStep,
      b: layout.b.layout,
      b_step: layout.bStep,
      b_row: layout.bStrides[0],
      b_column: layout.bStrides[1],
      order: layout.order,
      sides: layout.sides,
      listed_systems: list ?? layout.b.layout,
      is_listed: Number(listed !== undefined),
      first_place: first,
      end_place: end,
      solutions: batch.x,
      statuses: results,
      scratch,
      workspace_packs: shape.packs,
      entry_count: stage.entries,
      slot_count: stage.slots,
      tolerance: backwardTolerance(batch, stage.longestRow),
      ...stage.args(),
    });
  }
  yield* results.reading(statuses);
}

/** The backward error that passes. It leaves room for the rounding errors of the residual itself. */
export const backwardTolerance = ({ dtype }: Batch, longestRow: number): number =>
  (4 + 2 * Math.sqrt(longestRow)) * dtypes[dtype].epsilon;
