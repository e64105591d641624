// The example module keeps a file's content. Build it into a library folder:
//
//	go build -o library/file_content ./pkg/module/example
package main

import (
	"context"
	"os"

	"github.com/interlock/interlock/pkg/module"
)

type options struct {
	Path    string `option:"path,required,path" aliases:"dest" doc:"The file."`
	Content string `option:"content" default:"hello" doc:"What it must hold."`
}

type result struct {
	Size int `json:"size" doc:"The size of the content in bytes."`
}

func main() { module.Main(run) }

func run(_ context.Context, task *module.Task, o *options, r *result) error {
	r.Size = len(o.Content)
	old, err := os.ReadFile(o.Path)
	if err == nil && string(old) == o.Content {
		return nil
	}
	task.Changed()
	task.Diff(o.Path, string(old), o.Content)
	if task.CheckMode {
		return nil
	}
	return os.WriteFile(o.Path, []byte(o.Content), 0o644)
}
