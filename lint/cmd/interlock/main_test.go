package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"interlock": main}) }

// TestScripts runs testdata/script. Each script starts in a project root.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: func(env *testscript.Env) error { return os.Mkdir(env.WorkDir+"/.git", 0o755) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs interlock.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code, err := 0, ts.Exec("interlock", args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					code, err = exit.ExitCode(), nil
				}
				if ts.Check(err); strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d, want %s", code, args[0])
				}
			},
			// shop unpacks the project that several scripts start from.
			"shop": func(ts *testscript.TestScript, _ bool, _ []string) {
				archive, err := txtar.ParseFile("testdata/shop.txtar")
				ts.Check(err)
				ts.Check(txtar.Write(archive, ts.MkAbs(".")))
			},
			"isjson": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), new(any)))
			},
			"mkfifo": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(syscall.Mkfifo(ts.MkAbs(args[0]), 0o644))
			},
			// resave FILE ENCODING saves a file as an editor on Windows might.
			"resave": func(ts *testscript.TestScript, _ bool, args []string) {
				var data []byte
				for _, r := range "\ufeff" + ts.ReadFile(args[0]) {
					text := string(r)
					if r == '\n' {
						text = "\r\n"
					}
					if args[1] != "utf-16" {
						data = append(data, text...)
						continue
					}
					for _, unit := range utf16.Encode([]rune(text)) {
						data = append(data, byte(unit), byte(unit>>8))
					}
				}
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o644))
			},
		},
	})
}
