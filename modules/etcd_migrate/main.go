// Command etcd_migrate is the Ansible module that moves etcd's v2 data to v3.
package main

import (
	"os"
	"runtime/debug"

	"github.com/interlock/interlock/modules/internal/migrate"
	"github.com/interlock/interlock/pkg/module"
)

func main() {
	if os.Getenv("GOGC") == "" {
		// Little stays live, so the default would collect hundreds of times a second.
		debug.SetGCPercent(200)
	}
	module.Main(migrate.Run)
}
