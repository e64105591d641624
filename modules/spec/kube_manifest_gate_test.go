package spec_test

import (
	"context"
	"strings"
	"testing"

	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/pkg/module"
)

func TestKubeManifestGateRefusesBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		`"name": []`:                               "exactly one of",
		`"name": "a", "manifest": "a.yaml"`:        "exactly one of",
		`"name": ["a", ""]`:                        "empty name",
		`"name": "a", "timeout": 0`:                "timeout",
		`"name": "a", "max_restarts": -1`:          "max_restarts",
		`"name": "a", "client_key": "/k"`:          "needs client_cert",
		`"name": "a", "manifest_dir": "pods"`:      "absolute",
		`"name": "a", "runtime_endpoint": "tcp:1"`: "unix://",
		`"name": "a", "health_url": "localhost:1"`: "health_url",
		`"name": "a", "hold": "../x"`:              "option hold",
	} {
		output := module.Run(t.Context(), []byte(`{"state": "open", `+options+`}`),
			func(context.Context, *module.Task, *spec.KubeManifestGateOptions, *struct{}) error { return nil })
		if !strings.Contains(string(output), want) {
			t.Errorf("%s: got %s, want %q", options, output, want)
		}
	}
}
