// Hold_info is the Ansible module that lists a host's holds and checks that
// they still hold. Its options are in [spec.HoldInfoOptions].
package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/interlock/interlock/modules/internal/hold"
	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/pkg/module"
)

func main() { module.Main(run) }

// survey collects the holds. What it cannot read or check never hides the rest.
type survey struct {
	task    *module.Task
	options *spec.HoldInfoOptions
	result  *spec.HoldInfoResult
}

func run(ctx context.Context, task *module.Task, options *spec.HoldInfoOptions, result *spec.HoldInfoResult) error {
	*result = spec.HoldInfoResult{Holds: []spec.HeldThing{}, Unreadable: []string{}}
	s := survey{task: task, options: options, result: result}
	for _, list := range []func(context.Context) error{s.units, s.pods} {
		ctx, cancel := context.WithTimeout(ctx, options.Timeout)
		err := list(ctx)
		cancel()
		if err != nil {
			return err
		}
	}
	slices.SortFunc(result.Holds, func(a, b spec.HeldThing) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Subject, b.Subject))
	})
	return context.Cause(ctx)
}

// wanted returns the holds that the task asks about.
func (s survey) wanted(holds []hold.Hold) []hold.Hold {
	return slices.DeleteFunc(slices.Clone(holds), func(h hold.Hold) bool { return s.options.Hold != "" && h.Name != s.options.Hold })
}

// add lists each hold on a thing.
func (s survey) add(thing spec.HeldThing, holds []hold.Hold, leaks []string) {
	thing.Holding, thing.Problems = len(leaks) == 0, append([]string{}, leaks...)
	for _, h := range holds {
		thing.Name, thing.Reason, thing.Since = h.Name, h.Reason, h.Since
		thing.RequireContent = append([]spec.Requirement{}, h.RequireContent...)
		s.result.Holds = append(s.result.Holds, thing)
	}
}

func (s survey) unreadable(err error) {
	s.task.Warn("%v", err)
	s.result.Unreadable = append(s.result.Unreadable, err.Error())
}
