/** The verdicts so far, which outlast a run, and what they add up to. */

/** By a test's full name. A test that has had no verdict has `null`. */
export type Results = Record<string, { passed: boolean; message?: string } | null>;

export const REQUIRED_SHARE = 0.98;

/** Ginkgo's JSON report. A test that was cut off has no verdict. */
export function resultsIn(report): Results {
  const specs = report
    .flatMap(({ SpecReports }) => SpecReports ?? [])
    .filter(({ LeafNodeType }) => LeafNodeType === "It");
  const nameOf = (spec) =>
    [...(spec.ContainerHierarchyTexts ?? []), spec.LeafNodeText].filter(Boolean).join(" ");
  return Object.fromEntries(
    specs
      .filter(({ State }) => ["passed", "failed", "panicked"].includes(State))
      .map((spec) => [
        nameOf(spec),
        { passed: spec.State === "passed", message: spec.Failure?.Message?.slice(0, 600) },
      ]),
  );
}

/** `causes` says, by a part of its name, why a test can't pass in the lab. */
export function verdictOn(
  results: Results,
  causes: Record<string, string>,
): { passes: boolean; lines: string[] } {
  const all = Object.entries(results);
  const failed = all.filter(([, result]) => result && !result.passed);
  const unrun = all.filter(([, result]) => !result).length;
  const passed = all.length - failed.length - unrun;
  const causeOf = (name: string) => Object.entries(causes).find(([part]) => name.includes(part))?.[1];
  return {
    passes:
      all.length > 0 &&
      unrun === 0 &&
      passed >= REQUIRED_SHARE * all.length &&
      failed.every(([name]) => causeOf(name)),
    lines: [
      ...failed.map(
        ([name, result]) => `FAILED ${name}\n  ${causeOf(name) ?? `No known cause: ${result?.message}`}`,
      ),
      `${passed} of ${all.length} passed, ${failed.length} failed, and ${unrun} have not run.`,
    ],
  };
}
