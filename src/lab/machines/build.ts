import { cached, contents } from "../cache.js";
import { GATEWAY, type MachineTemplate } from "../folder.js";
import { asset, run } from "../shell.js";
import { debianMirror } from "../templates/debian.js";

/** How far the installer-style VM's host is behind, in seconds. */
const CLOCK_ERROR = 600;

async function build(style: "cloud" | "installer"): Promise<string> {
  const script = (name: string): string => asset(`machines/${name}.sh`);
  const title = `installing Debian for the ${style}-style VM (about 2 min, once)`;
  const root = await cached(
    { name: `vm-root-${style}`, title, inputs: contents(script("root")) },
    async (folder) =>
      run(["unshare", "--mount", "bash", script("root"), folder, style, ...(await debianMirror())]),
  );
  const inputs = [
    root,
    GATEWAY,
    ...["disk", "label-lvm", "vmware-rpctool"].map((name) => contents(script(name))),
  ];
  return cached({ name: `vm-${style}`, title: `packing the ${style}-style VM's disk`, inputs }, (folder) =>
    run(["bash", script("disk"), folder, root, style, GATEWAY]),
  );
}

/** The templates that are real VMs, by name. */
export async function buildMachines(): Promise<Record<string, MachineTemplate>> {
  // Each install keeps one core busy.
  const [cloud, installer] = await Promise.all([build("cloud"), build("installer")]);
  return {
    "vm-cloud": { image: cloud, rootDevice: "/dev/mapper/vg-root", clockError: 0 },
    "vm-installer": { image: installer, rootDevice: "PARTUUID=1ab00001-01", clockError: CLOCK_ERROR },
  };
}
