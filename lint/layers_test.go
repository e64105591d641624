package lint

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/interlock/interlock/"

// A layer is a package and what it may import, besides the standard library and
// the helpers. Whatever it names of ours must stand above it in layers.
type layer struct{ name, imports string }

// helpers know nothing of Ansible, and any package may import them.
var helpers = []string{"atomicfile", "parallel", "internal/nearest", "internal/version"}

var layers = []layer{
	{"atomicfile", ""},
	{"parallel", ""},
	{"logic", ""},
	{"doubt", ""},
	{"policy", "doubt"},
	{"source", "go.yaml.in/yaml/v3 golang.org/x/text/encoding/unicode golang.org/x/text/transform"},
	{"jinja/syntax", ""},
	{"jinja", "jinja/syntax source logic"},
	{"inventory", "source logic"},
	{"playbook", "source"},
	{"project", "source inventory playbook"},
	{"openshift", "source inventory"},
	{"effect/product", ""},
	{"effect", "effect/product mvdan.cc/sh/v3/syntax modules/spec"},
	{"simulate", "source logic jinja inventory playbook effect effect/product"},
	{"intent", "source logic effect effect/product simulate"},
	{"results", "logic jinja effect simulate"},
	{"entity", "source logic doubt jinja inventory effect effect/product simulate"},
	{"state", "logic doubt effect effect/product simulate entity"},
	{"rules", "results source logic doubt policy jinja inventory openshift effect effect/product simulate intent entity state"},
	{"suppress", "source"},
	{"display", "source"},
	{"baseline", "source display"},
	{"config", "source intent entity rules"},
	{"fix", "source rules"},
	{"revision", "source"},
	{"diff", "source logic doubt effect simulate entity state"},
	{"check", "fix revision diff jinja source inventory playbook project effect simulate entity state doubt rules policy suppress baseline config"},
	{"report", "diff source rules check display github.com/rogpeppe/go-internal/diff"},
	{"plan", "source logic inventory effect doubt simulate state check display"},
	{"cmd/interlock", "revision source inventory playbook rules baseline config check display report plan " +
		"github.com/spf13/cobra github.com/spf13/pflag golang.org/x/term"},
}

// sources parses the linter's files, without their tests, by package.
func sources(t *testing.T) map[string][]*ast.File {
	t.Helper()
	packages := map[string][]*ast.File{}
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || name == "doc.go" {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		dir := strings.TrimPrefix(path.Dir(name), "internal/")
		packages[dir] = append(packages[dir], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

func TestDataFlowsOneWay(t *testing.T) {
	packages := sources(t)
	for i, l := range layers {
		allowed := strings.Fields(l.imports)
		for _, later := range layers[i:] {
			if slices.Contains(allowed, later.name) {
				t.Errorf("layers lets %s import %s, which does not come before it", l.name, later.name)
			}
		}
		if packages[l.name] == nil {
			t.Errorf("layers lists %s, which does not exist", l.name)
		}
		for _, file := range packages[l.name] {
			for _, spec := range file.Imports {
				full, _ := strconv.Unquote(spec.Path.Value)
				host, _, _ := strings.Cut(full, "/")
				name := strings.TrimPrefix(strings.TrimPrefix(full, module), "lint/internal/")
				if strings.Contains(host, ".") && !slices.Contains(allowed, name) && !slices.Contains(helpers, name) {
					t.Errorf("%s imports %s", l.name, name)
				}
				// The linter talks to nothing, and runs one program: git.
				if full == "net" || full == "net/http" || full == "os/exec" && l.name != "check" && l.name != "revision" {
					t.Errorf("%s imports %s", l.name, full)
				}
			}
		}
		delete(packages, l.name)
	}
	for name := range maps.Keys(packages) {
		t.Errorf("%s has no place in layers", name)
	}
}

// A rule may say where something is, and look at an inventory's values. It
// cannot open or parse a file, nor reach a task as it was written.
func TestRulesReadNoYAML(t *testing.T) {
	barred := []string{"source.Files", "source.NewFiles", "source.Parse", "os.Open", "os.ReadFile", "os.ReadDir", "inventory.Load"}
	for _, file := range sources(t)["rules"] {
		ast.Inspect(file, func(node ast.Node) bool {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				if owner, ok := selector.X.(*ast.Ident); ok && slices.Contains(barred, owner.Name+"."+selector.Sel.Name) {
					t.Errorf("a rule uses %s.%s", owner.Name, selector.Sel.Name)
				}
			}
			return true
		})
	}
}
