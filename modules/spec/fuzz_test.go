package spec_test

import (
	"context"
	"encoding/json"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/pkg/module"
)

// FuzzArguments gives every module's declaration, with its Validate methods,
// arguments that grow from the examples. No module's body runs.
func FuzzArguments(f *testing.F) {
	for _, m := range spec.All() {
		var tasks []map[string]any
		if err := yaml.Unmarshal([]byte(m.Examples), &tasks); err != nil {
			f.Fatal(err)
		}
		for _, task := range tasks {
			if arguments, err := json.Marshal(task[m.Name]); err == nil && task[m.Name] != nil {
				f.Add(arguments)
			}
		}
	}
	f.Fuzz(func(t *testing.T, arguments []byte) {
		refusesOrRuns[spec.EtcdMigrateOptions](t, arguments)
		refusesOrRuns[spec.HoldInfoOptions](t, arguments)
		refusesOrRuns[spec.KubeManifestGateOptions](t, arguments)
		refusesOrRuns[spec.ServiceMaskedOptions](t, arguments)
		refusesOrRuns[spec.StepBarrierOptions](t, arguments)
	})
}

func refusesOrRuns[Options any](t *testing.T, arguments []byte) {
	ran := false
	output := module.Run(t.Context(), arguments, func(context.Context, *module.Task, *Options, *struct{}) error {
		ran = true
		return nil
	})
	var result struct {
		Failed         bool
		Msg, Exception string
	}
	if err := json.Unmarshal(output, &result); err != nil || result.Exception != "" || result.Failed == ran || result.Failed && result.Msg == "" {
		t.Errorf("%T: want a refusal or a run, got %s (%v)", *new(Options), output, err)
	}
}
