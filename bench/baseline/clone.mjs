// clone.mjs NAME ADDRESS PUBLIC_KEY: the lab's equivalent of `govc vm.clone`.
import { createGuest } from "../../dist/lab/guests.js";

const [name, address, key] = process.argv.slice(2);
const mac = `02:00:00:00:00:${Number(address.split(".").at(-1)).toString(16).padStart(2, "0")}`;
const card = {
  match: { macaddress: mac },
  addresses: [`${address}/24`],
  routes: [{ to: "0.0.0.0/0", via: "10.77.0.1" }],
  "accept-ra": false,
  "link-local": [],
};
const metadata = {
  "instance-id": name,
  "local-hostname": name,
  network: { version: 2, ethernets: { card } },
};
const userdata = {
  manage_etc_hosts: "localhost",
  ssh_genkeytypes: ["ed25519"],
  disable_root: false,
  users: [{ name: "root", ssh_authorized_keys: [key] }],
};
await createGuest({
  name,
  mac,
  template: "kube",
  cpus: 2,
  memoryMiB: 4096,
  diskGiB: 20,
  guestinfo: {
    "guestinfo.metadata": btoa(JSON.stringify(metadata)),
    "guestinfo.metadata.encoding": "base64",
    "guestinfo.userdata": btoa(`#cloud-config\n${JSON.stringify(userdata)}`),
    "guestinfo.userdata.encoding": "base64",
  },
});
