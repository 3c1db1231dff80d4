import { createRequire } from 'node:module';

export const { version } = createRequire(__filename)('../../package.json') as { version: string };
