// Plain YAML scalars as kubectl and Helm read them. Both use go-yaml v2, which follows neither YAML 1.1 nor 1.2.

/** An integer is a bigint, so that the caller sees one that a number would round. */
export type KubeScalar = string | boolean | null | number | bigint;

const WORDS = new Map<string, KubeScalar>(
  (
    [
      [true, "y Y yes Yes YES true True TRUE on On ON"],
      [false, "n N no No NO false False FALSE off Off OFF"],
      [null, " ~ null Null NULL"],
      [Number.NaN, ".nan .NaN .NAN"],
      [Infinity, ".inf .Inf .INF +.inf +.Inf +.INF"],
      [-Infinity, "-.inf -.Inf -.INF"],
    ] as const
  ).flatMap(([value, words]) => words.split(" ").map((word) => [word, value] as const)),
);

const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
/** After a leading dot, an underscore counts only between two digits. */
const FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;

/** Dates, times and whatever else is no word or number stay text. */
export function plainScalar(text: string): KubeScalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[-+\d]/.test(text) && !FRACTION.test(text)) return text;
  const digits = text.replaceAll("_", "");
  const integer = integerOf(digits);
  if (integer !== undefined) return integer;
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
}

/** Go reads 64 bits, and takes the last of them for a digit only where there is no sign. */
function integerOf(text: string): bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, "0o"));
  const value = sign === "-" ? -size : size;
  return value >= -(2n ** 63n) && value < 2n ** (sign ? 63n : 64n) ? value : undefined;
}

/** JSON's keys are text, so the key `on` becomes "true" and `010` becomes "8". */
export function keyOf(key: NonNullable<KubeScalar>): string {
  if (typeof key !== "number") return String(key);
  // Go prints the shortest text that gives the same 32-bit float.
  const single = Math.fround(key);
  if (Number.isNaN(single)) return ".nan";
  if (!Number.isFinite(single)) return single > 0 ? ".inf" : "-.inf";
  let shortest = single;
  for (let digits = 9; digits > 0; digits--) {
    const rounded = Number(single.toPrecision(digits));
    if (Math.fround(rounded) === single) shortest = rounded;
  }
  const isShort = shortest === 0 || (Math.abs(shortest) >= 1e-4 && Math.abs(shortest) < 1e6);
  return isShort ? String(shortest) : shortest.toExponential().replace(/(?<=e[-+])\d$/, "0$&");
}
