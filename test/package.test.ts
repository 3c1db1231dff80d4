// The built package, as a user meets it.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inChild, root, runNode, temporaryFolder } from './support/child';

const consumer = temporaryFolder();
mkdirSync(join(consumer, 'node_modules'));
symlinkSync(root, join(consumer, 'node_modules/prater'));
symlinkSync(join(root, 'node_modules/@types'), join(consumer, 'node_modules/@types'));

function write(name, text) {
  writeFileSync(join(consumer, name), text);
  return join(consumer, name);
}

test('importing it touches no driver', () => {
  const loaded = inChild(`
    require('prater/opencl');
    prater.switchContext(3);
    prater.getContext(3).buildOptions = '-w';
    return Object.keys(require.cache).filter((path) => path.endsWith('.node'));`);
  expect(loaded).toEqual([]);
});

test('import and require give one library', () => {
  const script = `
    import { createRequire } from 'node:module';
    import { Device, Vector } from 'prater';
    import * as opencl from 'prater/opencl';
    const required = createRequire(import.meta.url)('prater');
    console.log(Vector.ones(3).sum(), required.Vector === Vector, opencl.Device === Device, typeof opencl.CLContext);`;
  expect(runNode([write('main.mjs', script)], { FORCE_COLOR: '0' })).toMatchObject({
    status: 0,
    stdout: '3 true true function\n',
  });
});

test('its declarations type-check for a strict consumer', () => {
  const script = `
    import { blas, currentContext, evaluate, expr, Matrix, pinnedArray, Scalar, setupContext, sum, Vector } from 'prater';
    import { CLContext, devices } from 'prater/opencl';
    setupContext(1, { context: CLContext.create(devices()) });
    using x = Vector.from(pinnedArray(4, { dtype: 'float32' }));
    currentContext().program('').kernel('scale').launch({ global: 4 }, x, 2.5, { localBytes: 4 });
    export const values: Float32Array = await x.read();
    const [A, scale] = [Matrix.from([[1, 2], [3, 4]]), Scalar.from(2)];
    const y: Vector<'float64'> = evaluate(expr\`\${scale} * \${A.row(0)} + \${1}\`);
    blas.gemv(scale, A.H, await Vector.load('x.npy'), 0, y);
    export const total: number = sum(expr\`\${y} * \${y}\`) + blas.iamax(y) + blas.dot(y, y, scale).valueSync();
    export const imaginary: number = Vector.full(2, { re: 0, im: 1 }).getSync(0).im;
    // @ts-expect-error Internals stay out of sight.
    x.storage;`;
  write('typed.mts', script);
  const compilerOptions = { strict: true, noEmit: true, module: 'node16', target: 'es2022', types: ['node'] };
  const project = write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['typed.mts'] }));
  expect(runNode([require.resolve('typescript/bin/tsc'), '-p', project])).toMatchObject({
    status: 0,
    stdout: '',
  });
});
