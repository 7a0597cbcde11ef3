import { digestOf } from "../model/digest.js";
import { type LoadedAddon, loadAddons } from "./addon-files.js";

/** A digest of what each add-on's files hold, by its name. Its own `values`, which may be secret, have no part. */
export function addonDigests(addons: LoadedAddon[], directory: string): Record<string, string> {
  const valuesOnly = addons.map((addon) => ({ ...addon, chart: undefined, manifests: [], values: {} }));
  const fromFiles = loadAddons({ addons: valuesOnly }, directory);
  return Object.fromEntries(
    addons.map(({ name, objects, chartDigest }, place) => [
      name,
      digestOf([objects, chartDigest, fromFiles[place]?.values]),
    ]),
  );
}
