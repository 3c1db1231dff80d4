export { marketToCOO, marketToDense, type HostColumns, type MarketData } from './data';
export { readMarket, readMarketSync, type MarketSource, type ReadOptions } from './read';
export { writeMarket, writeMarketSync, type MarketTarget } from './write';
