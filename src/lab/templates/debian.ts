import { cached, contents } from "../cache.js";
import { asset, run } from "../shell.js";

/** The Debian mirror in this machine's apt sources. With none, mmdebstrap takes its default. */
export async function debianMirror(): Promise<string[]> {
  const chosen = process.env.DROVER_LAB_DEBIAN_MIRROR;
  if (chosen) return [chosen];
  const sources = await run(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]);
  return sources.split("\n").filter(Boolean).slice(0, 1);
}

function bootstrap(name: string, title: string): Promise<string> {
  const script = asset(`templates/${name}.sh`);
  return cached({ name, title, inputs: contents(script) }, async (folder) => {
    // In a mount namespace of its own, an interrupted build leaves no mount behind.
    await run(["unshare", "--mount", "bash", script, folder, ...(await debianMirror())]);
  });
}

/** A folder with the root file systems `bare` and `kube`, and the apt repository `debian`. */
export function debianRoots(): Promise<string> {
  return bootstrap("debian", "installing Debian for the guests (about 2 min, once)");
}

/** A folder with etcd, etcdctl and etcdutl. */
export function etcdPrograms(): Promise<string> {
  return bootstrap("etcd", "fetching etcd");
}
