// The step_barrier module makes separate Ansible runs wait for each other.
package main

import (
	"github.com/interlock/interlock/modules/internal/barrier"
	"github.com/interlock/interlock/pkg/module"
)

func main() { module.Main(barrier.Call) }
