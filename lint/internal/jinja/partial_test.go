package jinja

import "testing"

func TestSymbolicTemplates(t *testing.T) {
	for template, want := range map[string]string{
		"{{ x }}-api":                                                   "<x ~ '-api'>",
		"{{ x + '-api' }}":                                              "<x ~ '-api'>",
		"{{ x ~ '-' }}api":                                              "<x ~ '-api'>",
		"{{ '%s-api' % x }}":                                            "<x ~ '-api'>",
		"{{ '{}-api'.format(x) }}":                                      "<x ~ '-api'>",
		"{{ [x, 'api'] | join('-') }}":                                  "<x ~ '-api'>",
		"{{ x['a'].b }}":                                                "<x.a.b>",
		"{{ x | ansible.builtin.d(1) }}":                                "<x | default(1)>",
		"{{ missing | ternary(1, 2) | default(3) }}":                    "3",
		"{{ [x, y] | length }}":                                         "2",
		"{{ lookup('env', 'HOME') }}":                                   "<lookup.env('HOME')>",
		"{{ l | random }}":                                              "<[3, 1, 2] | random>",
		"{{ 'a' if x else 'b' }}c":                                      "'ac' if x; 'bc' if not x",
		"{{ x | ternary(1, 2) + 1 }}":                                   "2 if x; 3 if not x",
		"{% if x %}a{% endif %}b{{ 1 if x else 2 }}":                    "'ab1' if x; 'b2' if not x",
		"{{ x and missing.rc == 0 }}":                                   "<x> if not x; undefined(missing) if x",
		"{{ ['a' if x else 'b'] | to_nothing }}":                        "<[('a' if x; 'b' if not x)] | to_nothing>",
		"{% set a = 1 %}{% if x %}{% set a = 2 %}{% endif %}{{ a }}":    "2 if x; 1 if not x",
		"{% set a = [] %}{% if x %}{{ a.append(1) }}{% endif %}{{ a }}": "[1] if x; [] if not x",
		"{% for i in l if i > 2 or x %}{{ i }},{% endfor %}":            "'3,1,2,' if x; '3,' if not x",
	} {
		if got := describe(Eval(scalar(template), sample())); got != want {
			t.Errorf("%s\n got %s\nwant %s", template, got, want)
		}
	}
}

func TestConditionsMeetInOneAtom(t *testing.T) {
	for want, conditions := range map[string][]string{
		"x": {"x", "x | bool", "x == true", "x | default(false) | bool", "x | length > 0", "x != ''", "x | default([]) | length >= 1",
			"{{ x }}", "x | default('') != ''", "not x == []"},
		"not x":                      {"not x", "x | length == 0", "x == []", "x == false", "not x | default(false)", "x | d('') == ''"},
		"x or not x is defined":      {"x | default(true)", "x | default(true) | bool"},
		"x == 'a'":                   {"x == 'a'", "'a' == x", "not x != 'a'", "x is eq 'a'", "x | default('b') == 'a'", "x in ['a']"},
		"x == 'a' or x == 'b'":       {"x in ['a', 'b']"},
		"x < 3":                      {"x < 3", "3 > x", "not x >= 3"},
		"not x is version('2', '<')": {"x is version('2', '>=')", "x is not version('2', 'lt')", "x | version_compare('2', 'ge')"},
		"x is failed":                {"x is failed", "x | failed", "x is not succeeded"},
		"x == y":                     {"x == y", "y == x"},
		"true":                       {"x or not x", "service is defined", "x ~ 'a'", "'api' in x ~ '-api'", "", "{{ n }} == 3", "'{{ s }}' == 'a-b'"},
		"false":                      {"x == 'a' and x == 'b'", "x is defined and x is undefined", "x ~ '-api' == 'etcd'", "missing"},
	} {
		for _, condition := range conditions {
			env := sample()
			if got := Truth(Condition(scalar(condition), env), env).String(); got != want {
				t.Errorf("%q gives %s, want %s", condition, got, want)
			}
		}
	}
}

func TestAssume(t *testing.T) {
	for template, want := range map[string]string{
		"{{ service }}.service":                                                    "'etcd.service'",
		"{{ service | upper }}-{{ unset }}":                                        "<'ETCD-' ~ unset>",
		"{{ unset.a | default(service) }}":                                         "'etcd'",
		"{{ x | default(service) }}":                                               "<x | default('etcd')>",
		"{{ conf.missing | default('d') }}":                                        "'d'",
		"{{ conf.missing }}":                                                       "<conf.missing>",
		"{{ ports[0] / 0 }}":                                                       "<ports[0] / 0>",
		"{{ 1 if off | bool else 2 }}":                                             "2",
		"{{ 1 if off else 2 }}":                                                    "1",
		"{{ 1 if unset is defined else 2 }}":                                       "2",
		"{{ 1 if unset | default(false) else 2 }}":                                 "2",
		"{{ 1 if unset | default(true) else 2 }}":                                  "1",
		"{{ 1 if unset else 2 }}":                                                  "1 if unset; 2 if not unset",
		"{{ {'etcd': conf.dir}[service] }}":                                        "'/etc'",
		"{{ {service: ports} }}":                                                   "{'etcd': [80, 443]}",
		"a{% for p in ports %}:{{ p + n }}{% endfor %}":                            "'a:83:446'",
		"{% set a = [] %}{% for p in ports %}{{ a.append(p) }}{% endfor %}{{ a }}": "[80, 443]",
	} {
		if got := describe(Assume(Eval(scalar(template), sample()))); got != want {
			t.Errorf("%s\n got %s\nwant %s", template, got, want)
		}
	}
}

// Each of these once had a value here that is not Ansible's.
func TestWhatAnsibleVersionsDisputeIsUnknown(t *testing.T) {
	for _, template := range []string{
		"{{ l.count(1) }}",
		"{{ query('nested', l, 'ab') }}",
		"{{ query('indexed_items', l) | string }}",
		"{% set v = missing | mandatory %}text",
	} {
		if got := Eval(scalar(template), sample()); !isSymbol(got) {
			t.Errorf("%s is %s", template, describe(got))
		}
	}
}

func TestCombineDoublesAnEqualListThatIsAssumed(t *testing.T) {
	const template = "{{ ({'k': [80, 443], 'other': 1} | combine({'k': ports}, list_merge='append')).k }}"
	if got := describe(Assume(Eval(scalar(template), sample()))); got != "[80, 443, 80, 443]" {
		t.Errorf("got %s", got)
	}
}

func TestAssumeEndsThoughEachStepMakesNewSymbols(t *testing.T) {
	var endless func(name string) Value
	endless = func(name string) Value {
		return deferred(name, []Value{guessed("v", 1)}, func([]Value) Value { return endless(map[string]string{"a": "b", "b": "a"}[name]) })
	}
	if got := Assume(endless("a")); !isSymbol(got) {
		t.Errorf("got %s", describe(got))
	}
}
