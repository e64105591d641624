package diff_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/revision"
	"github.com/interlock/interlock/lint/internal/source"
)

// TestChanges runs testdata, in which each top folder is a project. A line that starts with < is only in the
// old version, and one with > only in the new; the mark stands for a space, and a file with no lines is absent.
// The file want lists all that is said of the change.
func TestChanges(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		projects := map[string][]txtar.File{}
		for _, file := range archive.Files {
			name, rest, _ := strings.Cut(file.Name, "/")
			projects[name] = append(projects[name], txtar.File{Name: rest, Data: file.Data})
		}
		for name, files := range projects {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				want := ""
				if i := slices.IndexFunc(files, func(f txtar.File) bool { return f.Name == "want" }); i >= 0 {
					want = string(files[i].Data)
				}
				if got := review(t, version(t, files, '<', '>'), version(t, files, '>', '<')); got != want {
					t.Errorf("got:\n%swant:\n%s", got, want)
				}
			})
		}
	}
}

func version(t *testing.T, files []txtar.File, own, other byte) string {
	archive := &txtar.Archive{Files: []txtar.File{{Name: ".git/HEAD"}}}
	for _, file := range files {
		var data []byte
		for line := range strings.Lines(string(file.Data)) {
			if line[0] == own {
				line = " " + line[1:]
			}
			if line[0] != other {
				data = append(data, line...)
			}
		}
		if data != nil && file.Name != "want" {
			archive.Files = append(archive.Files, txtar.File{Name: file.Name, Data: data})
		}
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = txtar.Write(archive, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func review(t *testing.T, old, now string) string {
	options := check.Options{WorkDir: now}
	if _, err := os.Stat(now + "/hosts.ini"); err == nil {
		options.Inventory = []string{"hosts.ini"}
	}
	compared, err := check.Compare(source.NewFiles(), options, revision.Git{Name: old})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if compared.Edited == 0 {
		t.Error("the two versions are the same")
	}
	for _, change := range compared.Changes {
		if change.Unsure != "" {
			out.WriteString("perhaps ")
		}
		fmt.Fprintf(&out, "%s %s:%d %s\n", change.Kind, change.Pos.Path, change.Pos.Line, change.Message)
	}
	for _, f := range compared.Findings {
		fmt.Fprintf(&out, "new %s %s:%d\n", f.Rule, f.Pos.Path, f.Pos.Line)
	}
	for _, problem := range compared.Problems {
		fmt.Fprintf(&out, "problem %s\n", problem.Pos.Path)
	}
	if compared.Mended > 0 {
		fmt.Fprintf(&out, "mended %d\n", compared.Mended)
	}
	return strings.ReplaceAll(out.String(), now+"/", "")
}
