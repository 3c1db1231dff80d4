// Compares the built package's public API with the reports in api/. With --update, rewrites them.
const fs = require('node:fs');
const path = require('node:path');
const { Extractor, ExtractorConfig } = require('@microsoft/api-extractor');

const root = path.join(__dirname, '..');
const entryPoints = { prater: 'dist/index.d.ts', opencl: 'dist/opencl/index.d.ts' };
const silent = { default: { logLevel: 'none' } };

fs.mkdirSync(path.join(root, 'api'), { recursive: true });
for (const [name, entryPoint] of Object.entries(entryPoints)) {
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: path.join(root, 'package.json'),
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: path.join(root, entryPoint),
      newlineKind: 'lf',
      compiler: { tsconfigFilePath: path.join(root, 'tsconfig.json') },
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: path.join(root, 'api'),
        reportTempFolder: path.join(root, 'build/api'),
      },
      messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
    },
  });
  const { succeeded } = Extractor.invoke(config, { localBuild: process.argv.includes('--update') });
  if (succeeded) continue;
  console.error(`The API differs from api/${name}.api.md. If that is meant, run: npm run api -- --update`);
  process.exitCode = 1;
}
