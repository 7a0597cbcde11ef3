/** Every step of a run logs in to Vault, and the last may begin hours after the first. */

import * as pulumi from "@pulumi/pulumi";
import { jwtLife, type TokenLife, tokenLife } from "../clients/vault/lifetime.js";
import { findLogin } from "../clients/vault/variables.js";
import type { VaultSettings } from "../model/environment.js";
import { DroverError } from "../model/errors.js";
import type { NodeWork } from "../model/work.js";
import { isRunByDrover } from "./caller.js";
import { appliesNothing } from "./operation.js";

/** A rough allowance for a drain, a clone and a join. */
const WAVE_MINUTES = 10;
const LONGEST_PAUSE_SECONDS = 3600;
const SHORT_JWT =
  "The JWT in VAULT_JWT may end before this run does, and each step logs in with it. Use `drover up`, which logs in once, " +
  "or put a token from that login in VAULT_TOKEN.";

/** A login that is missing or can't be looked up gives nothing here: the first step that needs it says what is wrong. */
async function lifeOf(settings: VaultSettings, renew: boolean): Promise<TokenLife | undefined> {
  try {
    return "token" in findLogin(process.env) ? await tokenLife(settings, { renew }) : undefined;
  } catch (error) {
    if (error instanceof DroverError) return undefined;
    throw error;
  }
}

/** `left` is the token's time in seconds. The timer does not keep the program alive. */
function renewInTime(settings: VaultSettings, left: number): void {
  const pause = Math.min(left / 3, LONGEST_PAUSE_SECONDS);
  const renew = async (): Promise<void> => {
    const life = await lifeOf(settings, true);
    if (life && life.atMost <= life.left) pulumi.log.warn(endingWarning(life));
    else if (life || pause > 1) renewInTime(settings, life?.left ?? left - pause);
  };
  setTimeout(renew, pause * 1000).unref();
}

function endingWarning({ source, atMost }: TokenLife): string {
  return (
    `The Vault token from ${source} ends in ${Math.ceil(atMost / 60)} min, perhaps before this run does, and can't be renewed further. ` +
    "Log in again, or use an AppRole."
  );
}

/** Keeps a token alive while a run goes on, and gives a warning if it may end first. A preview renews nothing. */
export async function keepLogin(settings: VaultSettings, work: NodeWork[]): Promise<string[]> {
  const busy = work.filter(
    ({ vm, before, joins, parts }) => vm !== "keep" || before || joins || parts.length > 0,
  );
  if (busy.length === 0) return [];
  const minutes = new Set(busy.map(({ wave }) => wave)).size * WAVE_MINUTES;
  if (!isRunByDrover() && (jwtLife() ?? Infinity) < minutes * 60) return [SHORT_JWT];
  const isPreview = appliesNothing();
  const life = await lifeOf({ ...settings, retries: 0 }, !isPreview);
  if (!life) return [];
  if (!isPreview && life.atMost > life.left) renewInTime(settings, life.left);
  return life.atMost < minutes * 60 ? [endingWarning(life)] : [];
}
