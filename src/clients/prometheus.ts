import { z } from "zod";
import { messageOf, OperationError } from "../model/errors.js";
import { printableUrl } from "./storage/index.js";

export interface Sample {
  labels: Record<string, string>;
  value: number;
}

const TIMEOUT_MS = 15_000;

const point = z
  .tuple([z.number(), z.string()])
  .transform(([, text]) => Number(text.replace("Inf", "Infinity")));
const answerSchema = z.object({
  status: z.string(),
  error: z.string().optional(),
  warnings: z.array(z.string()).optional(),
  data: z.unknown().optional(),
});
const dataSchema = z.union([
  z.object({ resultType: z.literal("scalar"), result: point }),
  z.object({
    resultType: z.literal("vector"),
    result: z.array(z.object({ metric: z.record(z.string(), z.string()), value: point })),
  }),
]);

/** An instant query. An answer with warnings may be partial, and is an error too. */
export async function queryPrometheus(
  url: string,
  query: string,
  { token, signal }: { token?: string; signal?: AbortSignal } = {},
): Promise<Sample[]> {
  const failure = (problem: string): OperationError =>
    new OperationError(`Prometheus at ${printableUrl(url)} ${problem}`);
  const endpoint = new URL(`${url}/api/v1/query`);
  const login =
    endpoint.username &&
    Buffer.from(decodeURIComponent(`${endpoint.username}:${endpoint.password}`)).toString("base64");
  const authorization = login ? `Basic ${login}` : token && `Bearer ${token}`;
  Object.assign(endpoint, { username: "", password: "" });
  const response = await fetch(endpoint, {
    method: "POST",
    body: new URLSearchParams({ query }),
    headers: authorization ? { authorization } : {},
    signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
  }).catch((error: Error) => {
    throw failure(`does not answer: ${messageOf(error.cause ?? error)}`);
  });
  const answer = answerSchema.safeParse(await response.json().catch(() => undefined)).data;
  if (!answer) throw failure(`answers ${response.status}, with no query result`);
  // Prometheus 2.48 to 2.53 put mere notes among the warnings, such as one on a counter's name.
  const warnings = answer.warnings?.filter((text) => !text.startsWith("PromQL info")) ?? [];
  if (answer.status !== "success" || warnings.length > 0)
    throw failure(`says: ${answer.error ?? warnings.join("; ")}`);
  const { data } = dataSchema.safeParse(answer.data);
  if (!data) throw failure("gives neither a number nor an instant vector");
  if (data.resultType === "scalar") return [{ labels: {}, value: data.result }];
  return data.result.map(({ metric, value }) => ({ labels: metric, value }));
}
