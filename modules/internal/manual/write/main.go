// Write makes the modules' pages in docs/reference from the declarations. It
// runs in the root of the source tree, as `make docs`.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/interlock/interlock/modules/internal/manual"
)

func main() {
	pages := manual.Reference()
	err := os.MkdirAll(manual.ReferenceDir, 0o755)
	for name, text := range pages {
		err = errors.Join(err, os.WriteFile(filepath.Join(manual.ReferenceDir, name), []byte(text), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}
