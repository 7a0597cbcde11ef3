// Runs in the lab's network.
import { GATEWAY, LabFolder, MIRROR_PORT } from "../folder.js";
import { createMirror } from "./mirror.js";

const lab = new LabFolder();
createMirror(() => lab.record().mirror, console.log).listen(MIRROR_PORT, GATEWAY, () => console.log("ready"));
