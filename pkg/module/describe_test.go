package module

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestOptionsHaveAnsibleTypes(t *testing.T) {
	declared, err := Options(options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, option := range declared {
		got = append(got, fmt.Sprint(option.Name, ":", option.Type, option.Elements, len(option.Options)))
	}
	want := "password:str0 text:str0 file:path0 flag:bool0 small:int0 big:int0 ratio:float0 wait:float0 answer:str0 colours:liststr0 labels:dict0 rules:listdict2 raw:raw0"
	if diff := cmp.Diff(strings.Fields(want), got); diff != "" {
		t.Error(diff)
	}
	if small := declared[4]; small.Check(5) != nil || small.Check("five") == nil {
		t.Error("Check does not judge a value as the module would")
	}
}

type endless struct {
	Next *endless `option:"next"`
}

func TestWrongDeclarations(t *testing.T) {
	for want, declaration := range map[string]any{
		"as a struct":     nil,
		"no option tag":   struct{ A string }{},
		"contains itself": endless{},
		"unknown flag": struct {
			A string `option:"a,requierd"`
		}{},
		"must be a whole number": struct {
			A int `option:"a" default:"x"`
		}{},
		"cannot be a chan": struct {
			A chan int `option:"a"`
		}{},
		"is taken": struct {
			A string `option:"a"`
			B string `option:"b" aliases:"a"`
		}{},
	} {
		if _, err := Options(declaration); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReturns(t *testing.T) {
	type entry struct {
		Since time.Time `json:"since"`
	}
	got := Returns(struct {
		entry
		Entries []entry `json:"entries,omitempty" returned:"success" doc:"All."`
		Hidden  int     `json:"-"`
	}{})
	since := Return{Name: "since", Type: "str"}
	want := []Return{since, {Name: "entries", Type: "list", Elements: "dict", Returned: "success", Doc: "All.", Contains: []Return{since}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
