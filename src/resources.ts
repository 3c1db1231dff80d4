/** Owns disposable things, and disposes of them when its last holder lets go. */
export class Resources implements Disposable {
  private readonly owned: Disposable[] = [];
  private holders = 1;

  own<T extends Disposable>(resource: T): T {
    this.owned.push(resource);
    return resource;
  }

  /** Adds a holder, who must dispose of it once. */
  retain(): this {
    this.holders++;
    return this;
  }

  [Symbol.dispose](): void {
    if (--this.holders > 0) return;
    for (const resource of this.owned.splice(0).reverse()) resource[Symbol.dispose]();
  }
}
