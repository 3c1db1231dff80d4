import { join } from 'node:path';
import { Vector } from '../../src';
import { builtinDeclarations } from '../../src/kernels/builtins';
import { defineKernel, output } from '../../src/kernels/kernel';
import { addon } from '../../src/opencl/addon';
import { list, scratchContexts } from '../context/support';
import { temporaryFolder } from '../support/child';

const newContext = scratchContexts();
const home = temporaryFolder();

const evaluate = defineKernel('evaluate', (_, ...expressions: string[]) => ({
  parameters: { x: output('float32') },
  body: `if (lane == 0) { ${expressions.map((text, index) => `x[${index}] = ${text};`).join('\n')} }`,
}));

function evaluated(expressions) {
  process.env.PRATER_CACHE_DIR = join(home, 'cache');
  const context = newContext();
  const x = Vector.from([...expressions.map(() => 0), 5, 7], { dtype: 'float32', context: context.id });
  const builds = jest.spyOn(addon(), 'programFromSource').mockClear();
  evaluate(context, ...expressions).launch(1, { x });
  return { values: list(x).slice(0, -2), builds: builds.mock.calls.length };
}

test('calls resolve to the overloads that OpenCL C defines, at the first build', () => {
  const cases = {
    'vload2(0, x + 12).y': 7,
    'sizeof(abs((short2)(-1)))': 4,
    'isnan((float2)(NAN)).x': -1,
    'isnan(NAN)': 1,
    'max((int2)(1, 9), 4).x': 4,
    'clamp(7L, 0L, 3L)': 3,
    'ldexp((float4)(3), 2).w': 12,
    'select((float2)(1), (float2)(2), (uint2)(~0u, 0)).x': 2,
    'convert_uchar_sat(300.f)': 255,
    'convert_int_rte(3.5f)': 4,
    'mul_hi(0x80000000u, 6u)': 3,
    'upsample((short)-1, (ushort)2)': -65534,
  };
  expect(evaluated(Object.keys(cases))).toEqual({ values: Object.values(cases), builds: 1 });
  expect(builtinDeclarations(Object.keys(cases).join())).toBeDefined();
});

test("a function that is not listed comes from the driver's header", () => {
  expect(evaluated(['hadd(3, 7)'])).toEqual({ values: [5], builds: 1 });
});
