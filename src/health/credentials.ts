import { X509Certificate } from "node:crypto";
import { parse } from "yaml";
import type { Problem } from "../model/errors.js";

const RENEW_WITHIN_DAYS = 30;

/** When the kubeconfig's certificate ends, as an ISO time. A new VM for every master does not renew it. */
export function kubeconfigEnd(kubeconfig: string | undefined): string | undefined {
  const data: string | undefined = parse(kubeconfig ?? "")?.users?.[0]?.user?.["client-certificate-data"];
  return data && new Date(new X509Certificate(Buffer.from(data, "base64")).validTo).toISOString();
}

/** `subject` has certificates that end at these times. */
export function endingProblems(subject: string, ends: (string | undefined)[], now = Date.now()): Problem[] {
  const left = Math.min(...ends.flatMap((end) => (end ? [Date.parse(end) - now] : [])));
  if (left > RENEW_WITHIN_DAYS * 86_400_000) return [];
  const state = left > 0 ? `has less than ${RENEW_WITHIN_DAYS} days left` : "has expired";
  return [{ message: `a certificate of ${subject} ${state}`, remedy: "Run `drover renew`." }];
}

export const STORED_KUBECONFIG = "the stack's kubeconfig";
