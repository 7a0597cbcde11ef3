/** Recipes for Kubernetes' conformance suite, and for the programs of its images. */
import { fromKubernetes } from "../../src/lab/supply/kubernetes.js";
import type { Recipe } from "../../src/lab/supply/obtain.js";

export function suite(version: string): Recipe {
  const images = "k8s.io/kubernetes/test/images";
  const paths = [
    `${images}/agnhost`,
    `${images}/nonewprivs`,
    "github.com/onsi/ginkgo/v2/ginkgo",
    "k8s.io/sample-apiserver",
  ];
  const go = [
    fromKubernetes(version, ".", { paths }),
    fromKubernetes(version, "e2e.test", { tests: "k8s.io/kubernetes/test/e2e" }),
  ];
  return { name: `conformance-${version}`, minutes: 4, registries: { go } };
}
