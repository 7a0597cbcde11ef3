import type { VaultSettings } from "../../model/environment.js";
import type { Problem } from "../../model/errors.js";
import { RUN_SETUP, VaultError } from "./failure.js";
import { aliasPattern, nodeTokenPath, tokenRolePath, userSignPath } from "./layout.js";
import type { LoggedIn } from "./login.js";

interface Role {
  max_ttl?: number;
  token_explicit_max_ttl?: number;
  allowed_entity_aliases?: string[];
}

export function rightsRemedy({ operatorPolicy }: VaultSettings): string {
  return `Log in with a token that has the policy ${operatorPolicy}. If it has, a Vault admin must run \`drover vault setup\` for this environment.`;
}

export async function checkRights(
  vault: LoggedIn,
  settings: VaultSettings,
  domain?: string,
): Promise<Problem[]> {
  try {
    return [...(await checkLogin(vault, settings)), ...(await checkRoles(vault, settings, domain))];
  } catch (error) {
    if (!(error instanceof VaultError)) throw error;
    return [{ message: error.problem, remedy: error.remedy }];
  }
}

async function checkLogin(vault: LoggedIn, settings: VaultSettings): Promise<Problem[]> {
  const login = `The login from ${vault.source}`;
  const token = await vault.read<{ data: { type: string; num_uses: number } }>("auth/token/lookup-self");
  if (token.data.type === "batch" || token.data.num_uses !== 0) {
    const message = `${login} is a batch token or has limited uses, so it can't issue node tokens.`;
    return [{ message, remedy: "Log in with a service token that has no limit on its uses." }];
  }
  const paths = [userSignPath(settings), nodeTokenPath(settings)];
  const { data } = await vault.write<{ data: Record<string, string[]> }>("sys/capabilities-self", { paths });
  return paths
    .filter((path) => !data[path]?.some((right) => right === "update" || right === "root"))
    .map((path) => ({ message: `${login} may not update ${path}.`, remedy: rightsRemedy(settings) }));
}

async function checkRoles(vault: LoggedIn, settings: VaultSettings, domain?: string): Promise<Problem[]> {
  const lifetimes = {
    [`${settings.userMount}/roles/${settings.userRole}`]: settings.userCertSeconds,
    [`${settings.hostMount}/roles/${settings.hostRole}`]: settings.hostCertSeconds,
    [tokenRolePath(settings)]: settings.nodeTokenSeconds,
  };
  const messages: string[] = [];
  for (const [path, seconds] of Object.entries(lifetimes)) {
    const answer = await vault.read<{ data: Role }>(path).catch((error: VaultError) => {
      // Signing needs no right to read roles, so a policy without it is not at fault.
      if (error.failure === "missing") messages.push(error.problem);
      else if (error.failure !== "denied") throw error;
    });
    if (!answer) continue;
    const longest = answer.data.max_ttl ?? answer.data.token_explicit_max_ttl;
    if (longest && longest < seconds) {
      messages.push(`${path} allows ${longest} s, and the environment asks for ${seconds} s.`);
    }
    const aliases = answer.data.allowed_entity_aliases;
    if (domain && path === tokenRolePath(settings) && !aliases?.includes(aliasPattern(domain))) {
      messages.push(`${path} does not cover names under ${domain}.`);
    }
  }
  return messages.map((message) => ({ message, remedy: RUN_SETUP }));
}
