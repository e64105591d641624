// Pack writes a release's archives and their checksums into dist. It runs in
// the root of the source tree, as the last step of `make dist`:
//
//	pack -modules 'amd64 arm64' -linter 'linux-amd64 darwin-arm64'
//
// It takes the binaries from dist/build/<os>-<architecture>.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/version"
	"github.com/interlock/interlock/modules/collection"
)

func main() {
	log.SetFlags(0)
	architectures := flag.String("modules", "", "the architectures of the collection")
	platforms := flag.String("linter", "", "the platforms of the linter")
	into := flag.String("into", "dist", "the folder to write")
	flag.Parse()
	if err := pack(strings.Fields(*architectures), strings.Fields(*platforms), *into); err != nil {
		log.Fatal("pack: ", err)
	}
}

func pack(architectures, platforms []string, into string) error {
	trees, libraries := map[string]collection.Files{}, map[string]string{}
	for _, architecture := range architectures {
		libraries[architecture] = "dist/build/linux-" + architecture + "/library"
	}
	var err error
	if trees[collection.ArchiveName], err = collection.Assemble(".", libraries); err != nil {
		return err
	}
	for _, platform := range platforms {
		linter, err := os.ReadFile("dist/build/" + platform + "/interlock")
		if err != nil {
			return err
		}
		trees["interlock-"+version.Number+"-"+platform+".tar.gz"] = collection.Files{"interlock": {Data: linter, Executable: true}}
	}

	release := collection.Files{}
	var checksums []byte
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		if release[name], err = trees[name].Archive(); err != nil {
			return fmt.Errorf("packing %s: %w", name, err)
		}
		checksums = fmt.Appendf(checksums, "%s  %s\n", release[name].SHA256(), name)
		fmt.Println(filepath.Join(into, name))
	}
	release["SHA256SUMS"] = collection.File{Data: checksums}
	return release.Write(into)
}
