package simulate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock/interlock/lint/internal/logic"
	"github.com/interlock/interlock/lint/internal/simulate"
)

func TestMeaning(t *testing.T) {
	for condition, want := range map[string]string{
		"flag | bool":                       "true flag",
		"flag == true":                      "true flag",
		"names | length > 0":                "true names",
		"names | length < 1":                "not true names",
		"text == ''":                        "not true text",
		"settings.tls | default(false)":     "true settings tls",
		"flag is undefined":                 "not defined flag",
		"mode | lower != 'fast'":            "not equals mode =fast",
		"have == wanted":                    "equals have ~wanted",
		"count | int > 3":                   "orders count =3",
		"release is version('2', '<')":      "orders release =2",
		"r.rc == 0":                         "equals probe rc =0",
		"'ERROR' in r.stdout":               "contains probe stdout =ERROR",
		"r.stdout is search('ok$')":         "matches probe stdout =ok$",
		"count is odd":                      "other count",
		"ansible_facts.os_family == 'Suse'": "equals ansible_os_family =Suse; platform",
		"not r.stat.exists":                 "not true probe stat exists; present ",
		"interactive.exists":                "true interactive exists",
		"r.status.ActiveState == 'active'":  "equals probe status ActiveState =active; runs ",
		"mode == 'active'":                  "equals mode =active",

		"'shop.service' in ansible_facts.services":                  "contains ansible_services =shop.service; present shop",
		"ansible_facts.packages.shop is defined":                    "defined ansible_packages shop; present shop",
		"ansible_facts.services['shop.service'].state == 'running'": "equals ansible_services shop.service state =running; runs shop",
		"inventory_hostname in groups.db":                           "simulate.InGroup",
		"r is changed":                                              "simulate.DidChange",
	} {
		timeline := walk(t, fmt.Sprintf(`-- site.yml --
- hosts: all
  tasks:
    - {name: probe, custom: {}, register: r}
    - {debug: {}, when: %q}
`, condition), simulate.Options{})
		atom, holds := timeline.Steps[1].Guard.Literal()
		if atom == nil {
			t.Errorf("%s is not one atom: %s", condition, timeline.Steps[1].Guard)
		} else if got := spell(atom, holds); got != want {
			t.Errorf("%s means %q, want %q", condition, got, want)
		}
	}
}

func spell(atom *logic.Atom, holds bool) string {
	q, ok := simulate.Asks(atom)
	if !ok {
		return fmt.Sprintf("%T", atom.Origin)
	}
	subject := q.Of.Variable
	if q.Of.Step != nil {
		subject = q.Of.Step.Name
	}
	text := strings.Join(append([]string{strings.Fields("true defined equals contains matches orders other")[q.Test], subject}, q.Of.Keys...), " ")
	if !holds {
		text = "not " + text
	}
	add := func(wanted bool, more string) {
		if wanted {
			text += more
		}
	}
	add(q.Value != "", " ="+q.Value)
	add(q.Other.Variable != "", " ~"+q.Other.Variable)
	add(q.AboutPlatform(), "; platform")
	name, present := q.Present()
	add(present, "; present "+name)
	name, runs := q.Runs()
	add(runs, "; runs "+name)
	return text
}
