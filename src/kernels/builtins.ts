// Declarations of OpenCL C's built-in functions, for a compiler that is told to skip its own header.
//
// Each function is listed with all its overloads, so that a call resolves as it does with the header. A kernel that calls a
// function which is missing here is built with the header.
import { memo } from '../memo';

const FLOATS = ['float', 'double'];
const SIGNED = ['char', 'short', 'int', 'long'];
const INTEGERS = SIGNED.flatMap((type) => [type, `u${type}`]);
const NUMBERS = [...INTEGERS, ...FLOATS];
const WIDTHS = ['', '2', '3', '4', '8', '16'];
const SPACES = ['global', 'local', 'private'];
const CONST = '__attribute__((const))';

/** A scalar or vector type, and its relatives. */
interface GenericType {
  readonly type: string;
  readonly scalar: string;
  readonly width: string;
  /** The integer types of the same size. */
  readonly signed: string;
  readonly unsigned: string;
}

function genericType(scalar: string, width: string): GenericType {
  const signed = ({ float: 'int', double: 'long' }[scalar] ?? scalar.replace(/^u/, '')) + width;
  return { type: scalar + width, scalar, width, signed, unsigned: `u${signed}` };
}

/** A result type, perhaps with attributes, and then the parameters. */
type Overload = readonly string[];

/** The overloads of a function without side effects, for these scalars in every width. */
const over = (scalars: readonly string[], overloads: (generic: GenericType) => Overload[]): Overload[] =>
  scalars
    .flatMap((scalar) => WIDTHS.flatMap((width) => overloads(genericType(scalar, width))))
    .map(([result, ...parameters]) => [`${CONST} ${result}`, ...parameters]);

const uniform = (scalars: readonly string[], arity: number): Overload[] =>
  over(scalars, ({ type }) => [Array<string>(arity + 1).fill(type)]);

/** Also takes scalars in place of all but the first vector. */
const broadcasting = (scalars: readonly string[], arity: number): Overload[] => [
  ...uniform(scalars, arity),
  ...over(scalars, ({ type, scalar }) => [[type, type, ...Array<string>(arity - 1).fill(scalar)]]),
];

const atomic = (operands: number, scalars = ['int', 'uint']): Overload[] =>
  scalars.flatMap((type) =>
    ['global', 'local'].map((space) => [
      type,
      `volatile ${space} ${type}*`,
      ...Array<string>(operands).fill(type),
    ]),
  );

/** By a pattern of names. A function gets the pattern's group. */
const FAMILIES: Record<string, (group: string) => Overload[]> = {
  'get_(?:local_id|group_id|num_groups)': () => [[`${CONST} size_t`, 'uint']],
  barrier: () => [['__attribute__((convergent)) void', 'cl_mem_fence_flags']],
  'a?(?:sin|cos|tan)h?|(?:sin|cos)pi|r?sqrt|cbrt|erfc?|exp(?:2|10|m1)?|log(?:2|10|1p)?': () =>
    uniform(FLOATS, 1),
  'fabs|ceil|floor|rint|round|trunc|sign': () => uniform(FLOATS, 1),
  'atan2|copysign|fmod|hypot|pow|remainder': () => uniform(FLOATS, 2),
  fma: () => uniform(FLOATS, 3),
  'fmax|fmin': () => broadcasting(FLOATS, 2),
  'max|min': () => broadcasting(NUMBERS, 2),
  clamp: () => broadcasting(NUMBERS, 3),
  'clz|popcount': () => uniform(INTEGERS, 1),
  mul_hi: () => uniform(INTEGERS, 2),
  upsample: () =>
    over(INTEGERS.slice(0, -2), ({ type, scalar, width, unsigned }) => [
      [INTEGERS[INTEGERS.indexOf(scalar) + 2] + width, type, unsigned],
    ]),
  abs: () => over(INTEGERS, ({ type, unsigned }) => [[unsigned, type]]),
  ilogb: () => over(FLOATS, ({ type, width }) => [[`int${width}`, type]]),
  ldexp: () => over(FLOATS, ({ type, width }) => ['int', `int${width}`].map((power) => [type, type, power])),
  'isfinite|isinf|isnan|signbit': () =>
    over(FLOATS, ({ type, width, signed }) => [[width ? signed : 'int', type]]),
  'all|any': () => over(SIGNED, ({ type }) => [['int', type]]),
  select: () =>
    over(NUMBERS, ({ type, signed, unsigned }) => [signed, unsigned].map((mask) => [type, type, type, mask])),
  prefetch: () =>
    NUMBERS.flatMap((scalar) => WIDTHS.map((width) => ['void', `const global ${scalar}${width}*`, 'size_t'])),
  'convert_([a-z]+\\d*)(?:_sat)?(?:_rt[enpz])?': (target) =>
    NUMBERS.map((scalar) => [`${CONST} ${target}`, scalar + target.replace(/\D+/, '')]),
  'vload(\\d+)': (width) =>
    NUMBERS.flatMap((scalar) =>
      [...SPACES, 'constant'].map((space) => [
        `__attribute__((pure)) ${scalar}${width}`,
        'size_t',
        `const ${space} ${scalar}*`,
      ]),
    ),
  'vstore(\\d+)': (width) =>
    NUMBERS.flatMap((scalar) =>
      SPACES.map((space) => ['void', scalar + width, 'size_t', `${space} ${scalar}*`]),
    ),
  'atomic_(?:inc|dec)': () => atomic(0),
  'atomic_(?:add|sub|min|max|and|or|xor)': () => atomic(1),
  atomic_xchg: () => atomic(1, ['int', 'uint', 'float']),
  atomic_cmpxchg: () => atomic(2),
};

const families = Object.entries(FAMILIES).map(([names, overloads]) => ({
  pattern: new RegExp(`^(?:${names})$`),
  overloads,
}));
const declarations = new Map<string, string>();

function declarationsOf(name: string): string {
  for (const { pattern, overloads } of families) {
    const match = pattern.exec(name);
    if (!match) continue;
    return overloads(match[1])
      .map(
        ([result, ...parameters]) =>
          `__attribute__((overloadable)) ${result} ${name}(${parameters.join()});\n`,
      )
      .join('');
  }
  return '';
}

/** What may stand before a parenthesis without being declared. */
const NEEDS_NO_DECLARATION = /^(?:if|for|while|switch|return|else|sizeof|defined|as_\w+|__\w+)$/;

/** Declares the built-in functions that a source names, unless it calls one that is not listed. */
export function builtinDeclarations(source: string): string | undefined {
  const code = source.replace(/\/\/.*|\/\*[^]*?\*\/|#pragma.*|__attribute__\(.*?\)\)+/g, '');
  const matched = (pattern: RegExp): string[] => Array.from(code.matchAll(pattern), ([, name]) => name);
  const declare = (name: string): string => memo(declarations, name, () => declarationsOf(name));
  // A name after `#define` or a type is the source's own.
  const own = new Set(matched(/\b(?!return\b|else\b)\w+\*? +(?=(\w+))/g));
  const isKnown = (name: string): boolean =>
    own.has(name) || NEEDS_NO_DECLARATION.test(name) || declare(name) !== '';
  if (!matched(/\b(\w+) ?\(/g).every(isKnown)) return undefined;
  const texts = [...new Set(code.match(/\w+/g))].map(declare);
  return `#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n${texts.join('')}`;
}
