// How the batch kernels share their work, so that one text serves every device.
//
// A `pack` holds the same element of WIDTH systems, and a team of TEAM work-items works on one pack of systems. On a CPU a
// pack is a SIMD register and a team is one work-item. On a GPU a pack is one element, and each member of a team takes rows,
// unless the system is so small that one work-item can keep it in registers.
// Teams share barriers, so a branch that holds one must depend only on `in_any_system`.
import { dtypes, isComplex, isDouble, partsOf, realOf, type FloatDType } from '../../dtype';
import { literal } from '../arithmetic';

export interface Team {
  readonly key: string;
  /** The systems in a pack. */
  readonly width: number;
  /** The work-items in a team, and in a group. */
  readonly members: number;
  readonly groupSize: number;
  readonly workspace: Workspace;
}

/** Where a team works. A workspace in registers needs constant indices, so its kernel serves one order and unrolls its loops. */
export type Workspace =
  | { readonly space: 'global' }
  | { readonly space: 'local'; readonly packs: number }
  | { readonly space: 'private'; readonly packs: number; readonly order: number };

const realPacks = `
  typedef reals pack;
  #define spread(a) (a)
  #define real_parts(a) (a)
  #define size_of(a) fabs(a)
  #define times(a, b) ((a) * (b))
  #define over(a, b) ((a) / (b))
  #define inner(a, b) ((a) * (b))
  #define conjugates(a) (a)
  #define from_reals(a) (a)
  #define either(chosen, a, b) choose(chosen, a, b)
  #define team_total(a) team_sum(a)
  #define element_at(address, w) ((SPACE const real*)(address))[w]`;

/** The low half holds the real parts. */
const complexPacks = (type: string): string => `
  typedef ${type} pack;
  static inline pack spread(reals a) { return (pack)(a, a); }
  static inline reals real_parts(pack a) { return a.lo; }
  static inline reals size_of(pack a) { return fabs(a.lo) + fabs(a.hi); }
  static inline pack times(pack a, pack b) { return (pack)(a.lo * b.lo - a.hi * b.hi, a.lo * b.hi + a.hi * b.lo); }
  static inline reals inner(pack a, pack b) { return a.lo * b.lo + a.hi * b.hi; }
  static inline pack conjugates(pack a) { return (pack)(a.lo, -a.hi); }
  static inline pack from_reals(reals a) { return (pack)(a, (reals)0); }
  static inline pack over(pack a, pack b) {
    const pack scale = spread(scale_for(size_of(b))), unit = b * scale;
    return times(a, conjugates(unit)) / spread(inner(unit, unit)) * scale;
  }
  static inline pack either(mask chosen, pack a, pack b) { return (pack)(chosen ? a.lo : b.lo, chosen ? a.hi : b.hi); }
  #define team_total(a) (pack)(team_sum((a).lo), team_sum((a).hi))
  #define element_at(address, w) (element)(((SPACE const real*)(address))[w], ((SPACE const real*)(address))[WIDTH + (w)])`;

/** The types `pack`, `reals` and `mask`, and arithmetic on them that reads the same for real and complex systems. */
function packArithmetic(dtype: FloatDType, width: number): string {
  const vector = (type: string, lanes = width): string => (lanes > 1 ? `${type}${lanes}` : type);
  const real = dtypes[realOf(dtype)].c;
  const [integer, fraction, bias] = isDouble(dtype) ? ['long', 52, 1023] : ['int', 23, 127];
  const isNarrowed = width === 1 && isDouble(dtype);
  // Without `volatile`, the compiler joins the loads into a gather instruction, which takes several times as long.
  const numbers = `((${width > 1 ? 'volatile ' : ''}global const real*)(array))`;
  const parts = Array.from(
    { length: width * partsOf(dtype) },
    (_, w) => `${numbers}[(starts[${w % width}] + (index)) * PARTS + ${Math.floor(w / width)}]`,
  );
  return `
    typedef ${dtypes[dtype].c} element;
    typedef ${real} real;
    typedef ${integer} integer;
    typedef ${vector(real)} reals;
    typedef ${vector(integer)} mask;
    #define WIDTH ${width}
    #define PARTS ${partsOf(dtype)}
    #define EPSILON ${literal(dtype, dtypes[dtype].epsilon)}
    #define SMALLEST ${literal(dtype, 2 ** (1 - bias))}
    #define lane_of(integers, w) ((const integer*)&(integers))[w]
    #define is_any(flags) ${width > 1 ? 'any(flags)' : '(flags)'}
    #define choose(chosen, a, b) ((chosen) ? (a) : (b))
    #define gather(array, starts, index) (pack)(${parts.join(', ')})

    // The power of two that brings a size into [1, 2), as far as the exponents reach. Scaling by it is exact.
    static inline reals scale_for(reals size) {
      const reals most = ${literal(dtype, 2 ** (bias - 1))};
      const mask exponent = as_${vector(integer)}(size < most ? size : most) >> ${fraction};
      return as_${vector(real)}((${2 * bias} - exponent) << ${fraction});
    }
    // Integers that rise with a size. One system needs only its upper word.
    typedef ${vector(isNarrowed ? 'int' : integer)} bits;
    #define bits_of(size) ${isNarrowed ? '(int)(as_long(size) >> 32)' : `as_${vector(integer)}(size)`}
    ${isComplex(dtype) ? complexPacks(vector(real, 2 * width)) : realPacks}
    #define scaled(a, factor) ((a) * spread(factor))
    // 0 for a finite value, and else NaN.
    #define poison_of(a) size_of((a) * (real)0)`;
}

const alone = `
  #define team_sum(value) (value)
  #define in_any_system(flags) is_any(flags)`;

/** Each reduction also brings the team into step. All members of a team give `in_any_system` the same flag. */
const together = `
  #define team_sum(value) (sync(), sum_of_terms(terms, lane, value, lane / TEAM * TEAM, TEAM, 1))
  #define in_any_system(flag) (sync(), sum_of_terms(terms, lane, (flag) ? 1 : 0, 0, TEAMS, TEAM) > 0)
  static inline real sum_of_terms(local real* terms, uint lane, real value, int first, int count, int stride) {
    terms[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    real sum = 0;
    for_run(term, 0, count) sum += terms[first + term * stride];
    return sum;
  }`;

/** `for_share` deals a loop out to the members. Each runs all of a `for_each`, and of a `for_run`, whose loads can overlap. */
function loops({ width, workspace }: Team): string {
  const isUnrolled = workspace.space === 'private';
  const whole = isUnrolled ? '_Pragma("unroll")' : '';
  const partly = width === 1 && workspace.space === 'local' ? '_Pragma("unroll 8")' : whole;
  return `
    #define IS_UNROLLED ${Number(isUnrolled)}
    #define IS_LOCAL ${Number(workspace.space === 'local')}
    #define for_each(index, first, end) ${whole} for (int index = (first); index < (end); index++)
    #define for_run(index, first, end) ${partly} for (int index = (first); index < (end); index++)
    #define for_share(index, first, end) ${whole} for (int index = (first) + member; index < (end); index += TEAM)`;
}

export const teamPrelude = (dtype: FloatDType, team: Team): string => `
  #define SPACE ${team.workspace.space}
  #define TEAM (GROUP_SIZE < ${team.members} ? GROUP_SIZE : ${team.members})
  #define TEAMS (GROUP_SIZE / TEAM)
  ${loops(team)}
  ${packArithmetic(dtype, team.width)}
  ${team.members === 1 ? alone : together}`;

function declareWorkspace(workspace: Workspace): string {
  switch (workspace.space) {
    case 'global':
      return 'global pack* const workspace = (global pack*)scratch + ((long)group * TEAMS + team) * workspace_packs;';
    case 'local':
      return `
        local pack workspaces[TEAMS * ${workspace.packs}];
        local pack* const workspace = workspaces + team * workspace_packs;`;
    case 'private':
      return `
        #define order ${workspace.order}
        pack workspace[${workspace.packs}];`;
  }
}

/** Declares `team`, `member`, `sync()` and `workspace`, which is `workspace_packs` long. */
export function teamVariables({ members, workspace }: Team): string {
  const sharing = `
    #define sync() barrier(CLK_LOCAL_MEM_FENCE${workspace.space === 'global' ? ' | CLK_GLOBAL_MEM_FENCE' : ''})
    local real terms[GROUP_SIZE];`;
  return `
    const int team = lane / TEAM, member = lane % TEAM;
    ${members === 1 ? '#define sync()' : sharing}
    ${declareWorkspace(workspace)}`;
}
