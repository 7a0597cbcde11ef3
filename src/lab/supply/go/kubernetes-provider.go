// The provider's own main embeds two generated files that its Go module leaves out.
// They hold the schema and the Terraform mapping, which no deployment reads.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version"
)

func main() {
	empty := []byte("{}")
	provider.Serve("kubernetes", version.Version, empty, empty)
}
