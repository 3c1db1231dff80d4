import { Command } from '../context/command';
import type { Context } from '../context/context';
import { LazyKernel } from '../context/lazy-kernel';
import type { Profile } from '../context/profile';
import type { Region, Storage } from '../context/storage';
import { dtypes, type DType, type Numeric } from '../dtype';
import { memo } from '../memo';
import type { CommandList } from '../opencl/command-list';
import { indented } from './text';

/** A parameter in global memory. Pointers are `restrict`: elements written through one are not reached by another. */
export interface Pointer {
  readonly dtype: DType;
  readonly isWritten: boolean;
}

export const input = (dtype: DType): Pointer => ({ dtype, isWritten: false });

/** Written, and perhaps read too. */
export const output = (dtype: DType): Pointer => ({ dtype, isWritten: true });

/** By name: a pointer, or the type of a value. */
export type Parameters = Readonly<Record<string, Pointer | DType>>;

export type Arguments<P extends Parameters = Parameters> = {
  readonly [Name in keyof P]: ArgumentFor<P[Name]>;
};

type ArgumentFor<Parameter> = Parameter extends Pointer ? Region : Numeric;

/**
 * One kernel over a one-dimensional range. Its body may use `GROUP_SIZE`, `lane` (the local ID), `group` and `groups`,
 * and must be right for any number of groups and any power-of-two `GROUP_SIZE` up to the one asked for.
 */
export interface KernelText<P extends Parameters = Parameters> {
  readonly parameters: P;
  /** Types and functions that the body needs. */
  readonly prelude?: string;
  readonly body: string;
  /** By default, the profile's. */
  readonly groupSize?: number;
}

/** A generated kernel in one context. It compiles when it is first launched. */
export class Kernel<P extends Parameters = Parameters> {
  readonly lazy: LazyKernel;
  readonly names: readonly string[];
  readonly types: readonly (Pointer | DType)[];

  constructor(
    private readonly context: Context,
    name: string,
    text: KernelText<P>,
  ) {
    this.names = Object.keys(text.parameters);
    this.types = Object.values(text.parameters);
    const groupSize = text.groupSize ?? context.profile.groupSize;
    this.lazy = new LazyKernel(
      context.compiler,
      name,
      sourceOf(name, text, context.device.features.fp64),
      groupSize,
    );
  }

  launch(groups: number, args: Arguments<P>): void {
    this.launchWith(
      groups,
      this.names.map((name) => args[name]),
    );
  }

  /** Takes the arguments in the order of `names`. */
  launchWith(groups: number, values: readonly (Region | Numeric)[]): void {
    this.context.runtime.dispatcher.run(new Launch(this, groups, values));
  }
}

class Launch extends Command {
  constructor(
    private readonly kernel: Pick<Kernel, 'lazy' | 'types'>,
    private readonly groups: number,
    private readonly values: readonly (Region | Numeric)[],
  ) {
    const reads: Storage[] = [];
    const writes: Storage[] = [];
    kernel.types.forEach((type, index) => {
      if (typeof type === 'object') (type.isWritten ? writes : reads).push((values[index] as Region).storage);
    });
    super(kernel.lazy.name, reads, writes, [kernel.lazy]);
  }

  encode(list: CommandList): CommandList {
    const { types, lazy } = this.kernel;
    const { cl, groupSize } = lazy.ready;
    list.launch(cl, { global: [this.groups * groupSize], local: [groupSize] });
    // A held or recorded launch may outlive its operands, so their storage comes from our own lists.
    let read = 0;
    let written = 0;
    types.forEach((type, index) => {
      const value = this.values[index];
      if (typeof type === 'string') list.scalar(type, value as Numeric);
      else
        list
          .buffer((type.isWritten ? this.writes[written++] : this.reads[read++]).block.buffer)
          .scalar('int64', (value as Region).offset);
    });
    return list;
  }
}

function sourceOf(name: string, { parameters, prelude = '', body }: KernelText, hasDoubles: boolean): string {
  const declarations: string[] = [];
  const pointers: string[] = [];
  for (const [parameter, type] of Object.entries(parameters)) {
    if (typeof type === 'string') {
      declarations.push(`${dtypes[type].c} ${parameter}`);
    } else {
      declarations.push(
        `global ${type.isWritten ? '' : 'const '}${dtypes[type.dtype].c}* restrict ${parameter}, long ${parameter}_offset`,
      );
      pointers.push(`${parameter} += ${parameter}_offset;`);
    }
  }
  return indented(`
    ${hasDoubles ? '#pragma OPENCL EXTENSION cl_khr_fp64 : enable' : ''}
    ${prelude}
    kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void ${name}(${declarations.join(',\n')}) {
      const uint lane = get_local_id(0), group = get_group_id(0), groups = get_num_groups(0);
      ${pointers.join('\n')}
      ${body}
    }`);
}

/** What a generator is specialized on. An object must have a `key` that tells it from all others. */
type Variant = string | number | boolean | undefined | { readonly key: string };

/** Turns a generator into a function that gives the kernel for a context's active device and build options. */
export function defineKernel<V extends Variant[], P extends Parameters>(
  name: string,
  generate: (profile: Profile, ...variant: V) => KernelText<P>,
): (context: Context, ...variant: V) => Kernel<P> {
  return (context, ...variant) => {
    const kernels = memo(context.compiler.generated, generate, () => new Map<string, unknown>());
    const key = variant.length === 1 ? keyOf(variant[0]) : variant.map(keyOf).join();
    return memo(
      kernels,
      key,
      () => new Kernel(context, name, generate(context.profile, ...variant)),
    ) as Kernel<P>;
  };
}

const keyOf = (variant: Variant): string => (typeof variant === 'object' ? variant.key : String(variant));
