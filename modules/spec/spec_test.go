package spec_test

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/pkg/module"
)

func TestEveryModuleIsDocumented(t *testing.T) {
	for _, m := range spec.All() {
		if m.Summary == "" || len(m.Description) == 0 {
			t.Errorf("%s lacks a summary or a description", m.Name)
		}
		checkOptionDocs(t, m.Name, m.DeclaredOptions())
		checkReturnDocs(t, m.Name, module.Returns(m.Result))
	}
}

func checkOptionDocs(t *testing.T, parent string, options []module.Option) {
	for _, option := range options {
		if option.Doc == "" {
			t.Errorf("option %s.%s has no doc tag", parent, option.Name)
		}
		checkOptionDocs(t, parent+"."+option.Name, option.Options)
	}
}

func checkReturnDocs(t *testing.T, parent string, returns []module.Return) {
	for _, key := range returns {
		if key.Doc == "" {
			t.Errorf("result %s.%s has no doc tag", parent, key.Name)
		}
		checkReturnDocs(t, parent+"."+key.Name, key.Contains)
	}
}

func TestExamplesUseDeclaredOptions(t *testing.T) {
	for _, m := range spec.All() {
		var tasks []map[string]any
		if err := yaml.Unmarshal([]byte(m.Examples), &tasks); err != nil || len(tasks) == 0 {
			t.Errorf("the examples of %s are not a list of tasks: %v", m.Name, err)
		}
		declared := map[string]module.Option{}
		for _, option := range m.DeclaredOptions() {
			declared[option.Name] = option
		}
		for _, task := range tasks {
			arguments, _ := task[m.Name].(map[string]any)
			for name, value := range arguments {
				option, ok := declared[name]
				if text, _ := value.(string); !ok {
					t.Errorf("an example of %s has the unknown option %s", m.Name, name)
				} else if err := option.Check(value); err != nil && !strings.Contains(text, "{{") {
					t.Errorf("an example of %s: %v", m.Name, err)
				}
			}
		}
	}
}

func TestFind(t *testing.T) {
	for name, want := range map[string]bool{
		"service_masked": true, "interlock.cluster.service_masked": true, "other.collection.service_masked": false,
	} {
		if _, found := spec.Find(name); found != want {
			t.Errorf("Find(%q) found = %v", name, found)
		}
	}
}
