import { dtypes, type DType, type Numeric } from '../../dtype';
import { OutOfMemoryError } from '../../errors';
import { memo } from '../../memo';
import { CommandList } from '../../opencl/command-list';
import { isUnbuilt, type LazyKernel } from '../compile/lazy-kernel';
import type { Allocation, PoolBlock } from '../memory/allocation';
import type { Runtime } from '../runtime';
import { Command, type Blanks } from './command';
import type { Queue } from './queue';
import type { Delivery } from './submitter';

/** An array for which each replay gives another of the same layout. */
interface ArrayParameter {
  readonly storage: Allocation;
  readonly offset: number;
  readonly dtype: DType;
}

/** The arrays among a template's parameters in their places, with gaps for the others. */
type ArrayParameters = readonly (ArrayParameter | undefined)[];

/** A buffer that the commands use. It is a parameter's, a `fixed` one, or else a temporary that each replay allocates. */
interface Slot {
  /** Its block during the capture. */
  readonly block: PoolBlock;
  /** The first parameter that lies in it, or -1. */
  readonly parameter: number;
  /** The words of the list that name it. */
  readonly blanks: number[];
  fixed: Allocation | undefined;
  bytes: number;
  isWritten: boolean;
}

const draft = new CommandList();
const noWords = new Float64Array();

/**
 * Captured commands, encoded once, with blanks for the buffers, offsets and numbers of their parameters. It keeps no memory
 * alive. In a template with parameters, what was released during the capture is a temporary. All else must outlast the replays.
 */
export class LaunchTemplate {
  delivery: Delivery;
  readonly launches: number;
  readonly size: number;
  readonly slots: readonly Slot[];
  /** The kernels that must be built before it can be encoded. */
  kernels: LazyKernel[] = [];

  #words = noWords;
  #latest: Replay | undefined;
  /** False if a kernel reads a parameter's buffer as elements of a size that no parameter has, so that no offset carries over. */
  #hasWholeOffsets = true;
  /** What it was captured from. Encoding drops this, so that the memory it refers to can be collected. */
  #source: { readonly commands: readonly Command[]; readonly arrays: ArrayParameters } | undefined;
  readonly #offsets: { readonly at: number; readonly parameter: number; readonly skip: number }[] = [];
  readonly #values: { readonly at: number; readonly parameter: number; readonly dtype: DType }[] = [];

  constructor(
    private readonly runtime: Runtime,
    commands: readonly Command[],
    arrays: ArrayParameters = [],
  ) {
    this.#source = { commands, arrays };
    this.slots = slotsOf(commands, arrays);
    this.size = commands.length;
    this.delivery = commands.some(({ delivery }) => delivery === 'immediate') ? 'immediate' : 'deferrable';
    this.launches = commands.reduce((total, { launches }) => total + launches, 0);
    for (const { kernels } of commands) this.kernels.push(...kernels.filter(isUnbuilt));
  }

  /** Encodes the commands, unless that has been done. Returns false if they use a parameter in a way that blanks cannot cover. */
  encodeOnce(): boolean {
    if (!this.#source) return true;
    const { commands, arrays } = this.#source;
    const list = draft.clear();
    const blanks = arrays.length > 0 ? this.#blanksIn(list, arrays) : undefined;
    for (const command of commands) command.encode(list, blanks);
    this.#words = list.words.slice(0, list.length);
    this.#source = undefined;
    this.kernels = [];
    return !blanks || (this.#hasWholeOffsets && commands.every(({ leavesBlanks }) => leavesBlanks));
  }

  /** Queues the commands. It returns false, having done nothing, if fixed memory is gone or the temporaries do not fit. */
  replay(args: readonly unknown[]): boolean {
    const { slots } = this;
    const { dispatcher, pool } = this.runtime;
    const storages: Allocation[] = [];
    const reads: Allocation[] = [];
    const writes: Allocation[] = [];
    try {
      for (const { parameter, fixed, bytes, isWritten } of slots) {
        if (fixed?.isReleased) return false;
        const storage =
          parameter >= 0 ? (args[parameter] as ArrayParameter).storage : (fixed ?? pool.allocate(bytes));
        storages.push(storage);
        (isWritten ? writes : reads).push(storage);
      }
      dispatcher.schedule(new Replay(this, args, storages, 1, reads, writes));
      return true;
    } catch (error) {
      if (error instanceof OutOfMemoryError && storages.length < slots.length) return false;
      throw error;
    } finally {
      for (let index = 0; index < storages.length; index++)
        if (slots[index].parameter < 0 && !slots[index].fixed) storages[index].release();
    }
  }

  /** Like `replay` for a template without parameters or temporaries, whose command is the same every time. */
  repeat(times: number, queue: Queue): void {
    if (this.#latest?.times !== times) {
      const storages = this.slots.map(({ fixed }) => fixed as Allocation);
      const having = (isWritten: boolean): Allocation[] =>
        storages.filter((_, index) => this.slots[index].isWritten === isWritten);
      this.#latest = new Replay(this, [], [], times, having(false), having(true));
    }
    this.runtime.dispatcher.schedule(this.#latest, queue);
  }

  /** Appends the commands with their blanks filled in. `storages` has one for each slot. */
  encode(list: CommandList, args: readonly unknown[], storages: readonly Allocation[]): CommandList {
    this.encodeOnce();
    const start = list.append(this.#words);
    for (let index = 0; index < storages.length; index++)
      for (const at of this.slots[index].blanks) list.setBuffer(start + at, storages[index].block.buffer);
    for (const { at, parameter, skip } of this.#offsets)
      list.setOffsetField(start + at, (args[parameter] as ArrayParameter).offset + skip);
    for (const { at, parameter, dtype } of this.#values)
      list.setField(start + at, dtype, args[parameter] as Numeric);
    return list;
  }

  #blanksIn(list: CommandList, arrays: ArrayParameters): Blanks {
    const slots = new Map(this.slots.map((slot) => [slot.block, slot]));
    return {
      buffer: ({ block }) => slots.get(block)?.blanks.push(list.length),
      offset: ({ block }, offset, dtype) => {
        if ((slots.get(block)?.parameter ?? -1) < 0) return;
        const parameter = arrays.findIndex(
          (array) => array?.storage.block === block && dtypes[array.dtype].bytes === dtypes[dtype].bytes,
        );
        const array = arrays[parameter];
        if (array) this.#offsets.push({ at: list.length, parameter, skip: offset - array.offset });
        else this.#hasWholeOffsets = false;
      },
      value: ({ index }, dtype) => this.#values.push({ at: list.length, parameter: index, dtype }),
    };
  }
}

/** Temporaries that the pool served from one block in turn share a slot. */
function slotsOf(commands: readonly Command[], arrays: ArrayParameters): Slot[] {
  const slots = new Map<PoolBlock, Slot>();
  const note = (storage: Allocation, isWritten: boolean): void => {
    const parameter = arrays.findIndex((array) => array?.storage === storage);
    const slot = memo(slots, storage.block, (): Slot => ({
      block: storage.block,
      parameter,
      blanks: [],
      fixed: undefined,
      bytes: 0,
      isWritten,
    }));
    slot.isWritten ||= isWritten;
    if (parameter >= 0) return;
    slot.fixed = storage.isReleased ? undefined : storage;
    slot.bytes = Math.max(slot.bytes, storage.bytes);
  };
  for (const { reads, writes } of commands) {
    for (const storage of reads) note(storage, false);
    for (const storage of writes) note(storage, true);
  }
  return [...slots.values()];
}

class Replay extends Command {
  readonly size: number;

  constructor(
    private readonly template: LaunchTemplate,
    private readonly args: readonly unknown[],
    private readonly storages: readonly Allocation[],
    readonly times: number,
    reads: readonly Allocation[],
    writes: readonly Allocation[],
  ) {
    super('replay', reads, writes, template.kernels, times * template.launches, template.delivery);
    this.size = times * template.size;
  }

  override enqueue(queue: Queue): void {
    if (this.times === 1) queue.submit(this);
    else queue.submitNow(this, this.times);
  }

  encode(list: CommandList): CommandList {
    return this.template.encode(list, this.args, this.storages);
  }
}
