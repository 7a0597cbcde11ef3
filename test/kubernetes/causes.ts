/** The conformance tests that can't pass in the lab, by a part of their name, each with its cause. */
export const CAUSES: Record<string, string> = {
  "ImageVolume should succeed with pod and pull policy of Always":
    "The volume is mounted, but the test wants Alpine's /etc/os-release in it, and the lab's stand-in for that image is Debian.",
  "read only busybox container should not write to root filesystem":
    "The write is refused, but the test wants busybox's words for that, and the sh of the lab's stand-in image is bash.",
};
