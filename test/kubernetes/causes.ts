/** The conformance tests that can't pass in the lab, by a part of their name, each with its cause. */
export const CAUSES: Record<string, string> = {};
