module.exports = {
  roots: ['<rootDir>/test'],
  setupFiles: ['<rootDir>/test/support/setup.ts'],
  testMatch: ['**/*.test.ts'],
  transform: { '\\.ts$': ['ts-jest', { tsconfig: { rootDir: '.' } }] },
  // A first run compiles every kernel that it uses.
  testTimeout: 180_000,
};
