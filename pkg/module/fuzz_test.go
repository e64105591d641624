package module

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
)

// FuzzArguments wants, for any input, one JSON result that is either a refusal
// or a run with valid options, and that never shows the password.
func FuzzArguments(f *testing.F) {
	for _, seed := range []string{
		`{"text": 1.50, "flag": "Yes", "small": " 6 ", "ratio": "1e3", "wait": 0.5, "big": 9007199254740993}`,
		`{"word": true, "answer": false, "colours": "red, green", "raw": ["a", null], "file": "~/${HOME}/$x"}`,
		`{"labels": "a=1 b='x, y' c=\\\"", "rules": [{"port": "80", "token": "t"}, "port=81", "{\"port\": 13}"]}`,
		`{"pass": "p \"w\"/&", "txet": {}, "_ansible_check_mode": "yes", "_ansible_diff": 1, "_ansible_no_log": null}`,
		"\ufeff{}\r\n", `[]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		var got *options
		output, text := call(t.Context(), t, arguments, func(_ context.Context, task *Task, o *options, r *result) error {
			got = o
			r.Name = o.Password
			task.Warn("%q", o.Password)
			return nil
		})
		if output["exception"] != nil || (output["failed"] == true) == (got != nil) {
			t.Fatalf("want a refusal or a run, got %s", text)
		}
		if got == nil {
			return
		}
		if trimmed := strings.TrimSpace(strings.TrimPrefix(arguments, "\ufeff")); !json.Valid([]byte(trimmed)) || trimmed[0] != '{' {
			t.Error("what is not one JSON object was accepted")
		}
		if got.Password != "" && output["name"] != maskedText {
			t.Errorf("the password shows in %s", text)
		}
		if got.Wait < 0 || got.Answer != "" && got.Answer != "no" && got.Answer != "maybe" {
			t.Errorf("%+v is not valid", got)
		}
	})
}
