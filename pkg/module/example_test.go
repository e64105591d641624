package module_test

import (
	"context"
	"fmt"

	"github.com/interlock/interlock/pkg/module"
)

// A module's function can be tested without Ansible. The example folder has a
// whole program.
func ExampleRun() {
	type options struct {
		Names []string `option:"names,required" doc:"Whom to greet."`
		Token string   `option:"token,secret" doc:"Never shown."`
	}
	type result struct {
		Greeting string `json:"greeting" doc:"What was said."`
	}
	greet := func(_ context.Context, _ *module.Task, o *options, r *result) error {
		r.Greeting = fmt.Sprint("hello ", o.Names, " with ", o.Token)
		return nil
	}
	fmt.Printf("%s", module.Run(context.Background(), []byte(`{"names": "a,b", "token": "s3cret"}`), greet))
	fmt.Printf("%s", module.Run(context.Background(), []byte(`{"name": "a"}`), greet))
	// Output:
	// {"changed":false,"greeting":"hello [a b] with ********"}
	// {"changed":false,"failed":true,"msg":"unknown option name: did you mean names?\noption names is required"}
}
