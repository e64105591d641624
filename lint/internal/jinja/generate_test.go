package jinja

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// generatedVariables are those that generated templates use, as JSON.
const generatedVariables = `{
	"name": "kube-apiserver", "path": "/etc/etcd/etcd.conf", "empty": "", "mixed": " Ab cD\tÉ ", "lines": "a=1\n\nb=2\n",
	"release": "1.28.3", "digits": "042", "yes": "yes", "count": 3, "zero": 0, "negative": -7, "ratio": 2.5,
	"on": true, "off": false, "nothing": null, "hosts": ["b", "a", "C", "a"], "numbers": [3, 1, 2], "none_yet": [],
	"nested": [[1, [2]], null, "x", []], "conf": {"b": 1, "a": "x", "sub": {"k": [1], "on": true}},
	"other": {"sub": {"k": [2, 1], "z": null}, "c": false},
	"users": [{"name": "ann", "id": 2, "on": true, "tags": ["x", "y"]}, {"name": "Bob", "id": 1, "on": false, "tags": []}],
	"result": {"changed": true, "failed": false, "rc": 0}
}`

// grammar has, for each sort, its leaves and then its compound forms. $S in a
// form stands for anything of sort S. Forms are separated by ¦ or a new line.
var grammar = map[byte][2]string{
	'S': {`name ¦ path ¦ empty ¦ mixed ¦ lines ¦ release ¦ digits ¦ yes ¦ 'a' ¦ '-' ¦ '' ¦ "it's" ¦ 'a,b, c' ¦ '/' ¦ 'x' 'y' ¦ 'a\tb' ¦ '1.5'
		conf.a ¦ conf['a'] ¦ hosts[0] ¦ hosts.1 ¦ users[0].name ¦ 'https://Host:2379/v3' ¦ '.a/../b.tar.gz' ¦ 'True' ¦ '-3' ¦ '}}'`,
		`($S ~ $A) ¦ ($S + $S) ¦ ($S * $I) ¦ $S[$I] ¦ $S[$I:] ¦ $S[:$I] ¦ $S[$I:$I:$I] ¦ ($A | string) ¦ ($S | lower) ¦ ($S | upper)
		($S | capitalize) ¦ ($S | title) ¦ ($S | trim) ¦ ($S | trim($S)) ¦ ($S | replace($S, $S)) ¦ ($S | replace($S, $S, $I))
		($L | join($S)) ¦ ($L | join) ¦ ($U | join(',', attribute='name')) ¦ $S.join($W) ¦ ($W | first) ¦ ($W | last) ¦ ($W | min) ¦ ($W | max)
		($S | basename) ¦ ($S | dirname) ¦ ($S | normpath) ¦ ($W | path_join) ¦ ($S | splitext | last) ¦ ($A | quote) ¦ ($S | urlencode)
		($S | urlsplit('hostname')) ¦ ($S | urlsplit('path')) ¦ ($S | b64encode) ¦ ($S | b64encode | b64decode) ¦ ($S | hash('sha256')) ¦ ($S | md5)
		($S | checksum) ¦ ($S | to_uuid) ¦ ($A | to_json) ¦ ($A | to_nice_json) ¦ ($A | to_json(indent=2, sort_keys=true)) ¦ ($A | type_debug)
		($S | regex_replace($R, $P)) ¦ ($S | regex_replace($R, $P, ignorecase=true)) ¦ ($S | regex_replace($R, $P, multiline=true, count=$I))
		($S | regex_search($R)) ¦ ($S | regex_escape) ¦ ($S | ansible.builtin.regex_replace($R)) ¦ ($S | indent) ¦ ($S | indent($I, $B, blank=$B))
		($S | center($I)) ¦ ($S | truncate(8, $B, leeway=$I)) ¦ ($S | comment) ¦ ($S | reverse) ¦ $S.lower() ¦ $S.upper() ¦ $S.title()
		$S.strip() ¦ $S.lstrip($S) ¦ $S.rstrip() ¦ $S.replace($S, $S) ¦ $S.zfill($I) ¦ $S.ljust($I) ¦ $S.rjust($I) ¦ $S.removeprefix($S)
		$S.partition($S)[$I] ¦ $S.rpartition($S)[0] ¦ ('%s:%d' % ($S, $I)) ¦ ('%s%%' % $S) ¦ ('%-5s|%03d|%x' | format($S, $I, $I))
		('%.2f' % $F) ¦ ('%(a)s' % $D) ¦ '{}-{{{}'.format($A, $I) ¦ '{1}{k}{0}'.format($S, $I, k=$A) ¦ lookup('items', $W)
		($S if $B else $S) ¦ ($S or $S) ¦ ($B | ternary($S, $S)) ¦ ($M | default($S)) ¦ ($S | default($S, true))`},
	'I': {`count ¦ zero ¦ negative ¦ 1 ¦ 2 ¦ (-1) ¦ 5 ¦ 1_0 ¦ 0x1f ¦ conf.b ¦ numbers[-1] ¦ result.rc`,
		`($I + $I) ¦ ($I - $I * $I) ¦ ($I // $I) ¦ ($I % $I) ¦ ($I ** 2) ¦ (-$I) ¦ ($A | int) ¦ ($S | int($I)) ¦ ($F | int) ¦ ('ff' | int(base=16))
		($L | length) ¦ ($S | length) ¦ ($D | count) ¦ ($I | abs) ¦ ($N | sum) ¦ ($N | max) ¦ ($N | min) ¦ ($U | sum(attribute='id')) ¦ ($I | round)
		$S.find($S) ¦ $S.rfind($S) ¦ $S.count($S) ¦ $L.count($A) ¦ $W.index($S) ¦ ($S | wordcount) ¦ ($I if $B else $I) ¦ ($M | d($I))`},
	'F': {`ratio ¦ 0.1 ¦ 1e3 ¦ (-1.5) ¦ 2.675 ¦ 1e-7 ¦ 1e22 ¦ 0.0`,
		`($I / $I) ¦ ($F + $F) ¦ ($F * $I) ¦ ($F // $F) ¦ ($F % $F) ¦ (-$F) ¦ ($A | float) ¦ ($F | round) ¦ ($F | round(2)) ¦ ($F | abs)
		($F | round(1, 'ceil')) ¦ ($I | round(0, 'floor')) ¦ ($I | pow(2))`},
	'B': {`on ¦ off ¦ true ¦ False ¦ conf.sub.on ¦ (missing is defined)`,
		`($A == $A) ¦ ($S == $S) ¦ ($I != $I) ¦ ($I < $I) ¦ ($F >= $I) ¦ ($S > $S) ¦ ($I < $I <= $I) ¦ ($N < $N) ¦ ($S in $S) ¦ ($S in $W) ¦ ($A not in $L)
		($S in $D) ¦ (not $A) ¦ ($B and $B) ¦ ($B or not $B and $B) ¦ ($A | bool) ¦ ($M is defined) ¦ ($M is undefined) ¦ ($A is none) ¦ ($A is not string)
		($A is number) ¦ ($A is mapping) ¦ ($A is iterable) ¦ ($A is sequence) ¦ ($A is boolean) ¦ ($A is integer) ¦ ($A is float) ¦ ($A is true)
		($A is sameas false) ¦ ($I is odd) ¦ ($I is even) ¦ ($I is divisibleby 3) ¦ ($I is gt($I)) ¦ ($S is in $W) ¦ ($L is contains($A))
		($S is match($R)) ¦ ($S is search($R, ignorecase=true)) ¦ ($S is regex($R, match_type='fullmatch')) ¦ ($S is lower) ¦ ($S is upper) ¦ ($S is abs)
		($V is version($V, $O)) ¦ ($V is version($V, operator=$O, strict=true)) ¦ ($V is version($V, $O, version_type='semver'))
		($W is subset($W)) ¦ ($N is superset($N)) ¦ ($L is any) ¦ ($L is all) ¦ ($A is truthy) ¦ ($S is falsy(convert_bool=true))
		(result is changed) ¦ ($D is failed) ¦ (result is success) ¦ ($D is skipped) ¦ $S.startswith($S) ¦ $S.endswith(($S, $S)) ¦ $S.isdigit()
		($L | length > 0) ¦ ($S | length == 0) ¦ ($S != '') ¦ ($L == []) ¦ ($M | default(false) | bool) ¦ ($M | default(true)) ¦ ($M | default('a') == $S)`},
	'W': {`hosts ¦ none_yet ¦ ['a', 'A'] ¦ users[0].tags`,
		`[$S, $S] ¦ ($W + $W) ¦ $S.split() ¦ $S.split($S) ¦ $S.split($S, $I) ¦ $S.rsplit('-', $I) ¦ ($S | split('/')) ¦ $S.splitlines() ¦ ($S | list)
		($W | sort) ¦ ($W | sort(reverse=true, case_sensitive=$B)) ¦ ($W | unique) ¦ ($W | unique(true)) ¦ ($W | map('upper') | list) ¦ ($L | map('string'))
		($W | map('regex_replace', $R, $P)) ¦ ($W | select('match', $R) | list) ¦ ($W | reject('eq', $S)) ¦ ($W | select('in', $W)) ¦ ($W | select)
		($U | map(attribute='name')) ¦ ($U | map(attribute='no', default=$S) | list) ¦ ($D.keys() | list) ¦ ($D | list) ¦ ($S | regex_findall($R))
		($W | union($W) | sort(false, true)) ¦ ($W | intersect($W) | sort(false, true)) ¦ ($W | difference($W) | sort(false, true))
		($W | symmetric_difference($W) | sort(false, true)) ¦ query('sequence', 'start=1 end=3') ¦ q('sequence', '2-8/3:n%02d', 'count=2')`},
	'N': {`numbers ¦ [1, 1, 0] ¦ conf.sub.k`,
		`[$I, $I] ¦ (range($I) | list) ¦ (range($I, $I, $I) | list) ¦ ($N | sort) ¦ ($N | select('odd') | list) ¦ ($N | reject('>', $I) | list)
		($W | map('length') | list) ¦ ($U | map(attribute='id') | list) ¦ ($N * $I) ¦ ($N | difference($N))`},
	'U': {`users`,
		`($U | selectattr('on') | list) ¦ ($U | rejectattr('id', 'lt', $I) | list) ¦ ($U | selectattr('tags.0', 'defined') | list)
		($U | sort(attribute='name')) ¦ ($U + [{'name': $S, 'id': $I, 'on': $B, 'tags': $W}]) ¦ ($U | unique(attribute='on'))`},
	'L': {`nested ¦ [] ¦ hosts ¦ numbers`,
		`$W ¦ $N ¦ $U ¦ [$A, $A,] ¦ ($L + $L) ¦ $L[$I:$I] ¦ $L[::-1] ¦ ($L | reverse | list) ¦ ($L | flatten) ¦ ($L | flatten(levels=1, skip_nulls=$B))
		($L | unique) ¦ ($L | zip($L) | list) ¦ ($L | zip_longest($L, fillvalue=$A) | list) ¦ ($N | product($W) | map('join', '-') | list)
		($L | batch(2) | list) ¦ ($D | dict2items) ¦ ($D | dictsort) ¦ ($D.values() | list) ¦ ($D.items() | list) ¦ ($U | subelements('tags'))
		($L | select('string') | list) ¦ ($W | map('extract', $D) | select('defined') | list) ¦ ($S | regex_search($R, '\\1')) ¦ ([$N, $W] | sum(start=[]))
		query('items', $L, $A) ¦ query('list', $A, $A) ¦ query('dict', $D) ¦ query('nested', $N, $W) ¦ query('together', $L, $W)
		query('indexed_items', $W) ¦ query('subelements', [{'a': $A, 'b': {'c': $W}}], 'b.c') ¦ lookup('list', $A, wantlist=$B) ¦ ($L if $B else $L)`},
	'D': {`conf ¦ other ¦ {} ¦ conf.sub ¦ result`,
		`{$S: $A, 'a': $A} ¦ {1: $A, true: $A} ¦ dict(a=$A, sub=$D) ¦ dict($W | zip($L)) ¦ dict($D, **$D) ¦ ($D | combine($D)) ¦ ([$D, $D] | combine)
		($D | combine($D, $D, recursive=true)) ¦ ($D | combine($D, recursive=true, list_merge='append_rp')) ¦ ($D | combine({'k': $N}, list_merge='prepend'))
		($D | dict2items | items2dict) ¦ ($U | items2dict(key_name='name', value_name='id')) ¦ ($D | to_json | from_json) ¦ ($D | to_json | from_yaml)`},
	'A': {`nothing ¦ name ¦ count ¦ on ¦ ratio ¦ hosts ¦ conf ¦ '' ¦ 1`,
		`$S ¦ $S ¦ $I ¦ $F ¦ $B ¦ $B ¦ $L ¦ $L ¦ $W ¦ $D ¦ $D.get($S) ¦ $D.get('a', $A) ¦ ($A and $A) ¦ ($A or $A) ¦ ($M | default($A)) ¦ ($A | d($A, true))
		($A | ternary($A, $A, $A)) ¦ ($A | mandatory) ¦ ($S | from_yaml) ¦ ($S | from_json) ¦ ($S | extract(conf, 'k') | d(0)) ¦ $M`},
	'M': {`missing ¦ missing.a.b ¦ conf.no ¦ conf.a ¦ name ¦ off ¦ nothing ¦ nothing.a ¦ hosts[9]`,
		`$D[$S] ¦ $D.sub.k ¦ $L[$I] ¦ ($L | first) ¦ $A.a ¦ (missing | int) ¦ missing.split()`},
	'R': {`'a' ¦ '^k(.*)-' ¦ '(.*)' ¦ '^(.*)$' ¦ '$' ¦ '^' ¦ '[a-c]+' ¦ '(a)|(e)' ¦ '\d+' ¦ '\\.' ¦ '(?P<n>\w)\s*' ¦ 'e*' ¦ '.*?' ¦ '\\bb' ¦ 'a(?=p)' ¦ '(a*)+' ¦ '.$'`},
	'P': {`'' ¦ 'x' ¦ '<\\1>' ¦ '\1' ¦ '\\g<0>$1' ¦ '\\n'`},
	'V': {`release ¦ '1.28' ¦ '1.28.0' ¦ '1.9.10' ¦ 'v1.28.3' ¦ '1.28.3-rc1' ¦ '2' ¦ 1.28 ¦ '1.0b2'`},
	'O': {`'<' ¦ '<=' ¦ '==' ¦ 'ne' ¦ 'gt' ¦ '>='`},
	'T': {`text ¦ ␣␣ ¦ ⏎ ¦ a⏎␣␣ ¦ ⏎⏎b ¦ {{ name }} ¦ {{ nothing }} ¦ {{ v | default('-') }} ¦ {#$- note $-#} ¦ {␣%`,
		`$T$T ¦ $T$T$T ¦ {{$- $A $_}} ¦ {{ $S }}$T ¦ {{ $S if $B }}. ¦ {%$- if $B $-%}$T{%$- endif $-%} ¦ {% if $A %}$T{% elif $B %}$T{%$- else $-%}$T{% endif %}
		{%$- for v in $L $-%}$T{%$- endfor $-%} ¦ {% for v in $W if v > $S %}{{ loop.index }}$T{{ ',' if not loop.last }}{% else %}$T{% endfor %}
		{% for k, v in $D.items() %}{{ k }}={{ v }}{{ loop.cycle(1, 2) }}{{ loop.previtem | d }}{% endfor %} ¦ {% for v in $N %}{% set v = v + 1 %}$T{% endfor %}$T
		{%$- set v = $A $-%}$T ¦ {% set v, w = $S, $I %}$T{{ w }} ¦ {% set v %}$T{% endset %}$T ¦ {% set v | upper %}a$T{% endset %}{{ v }}
		{% if $B %}{% set v = $A %}{% endif %}$T ¦ {% with v = $A %}$T{% endwith %}$T ¦ {% filter upper | trim %}a$T{% endfilter %}
		{%$- raw $_%}$T{{ {% x {%$- endraw $-%} ¦ {% macro m(v, w=$S) %}$T{{ w }}{% endmacro %}{{ m($A) }}{{ m(w=$I, v=1) }}
		{% macro c() %}[{{ caller($I) }}]{% endmacro %}{% call(v) c() %}$T{% endcall %}
		{% macro f(n) %}{{ n }}{{ f(n - 1) if n > 0 }}{% endmacro %}{{ f($I) }}
		{% set ns = namespace(n=0, all=[]) %}{% for v in $N %}{% if v > $I %}{% set ns.n = ns.n + v %}{{ ns.all.append(v) }}{% endif %}{% endfor %}{{ ns.n }}{{ ns.all }}
		{% set all = [] %}{% for v in $W %}{% if $B %}{% set _ = all.append(v ~ $S) %}{% endif %}{% endfor %}{{ all }}
		{% set all = {'a': 1} %}{% set alias = $B and all %}{{ all.update($D) }}{{ all }}{{ alias }} ¦ {% set all = [1] %}{{ all.extend($L) }}{{ all }}`},
	'-': {` ¦  ¦ - ¦ +`},
	'_': {` ¦  ¦ -`},
	'H': {` ¦  ¦  ¦ #jinja2: lstrip_blocks: True⏎ ¦ #jinja2:trim_blocks:False, lstrip_blocks:True⏎`},
}

var (
	formSeparator = regexp.MustCompile(`[¦\n]`)
	sortMark      = regexp.MustCompile(`\$[A-Z_-]`)
)

// generated is an expression, a string in YAML or a template file.
type generated struct{ Kind, Text string }

type generator struct {
	*rand.Rand
	forms map[byte][2][]string
}

func newGenerator(seed uint64) *generator {
	g := &generator{rand.New(rand.NewPCG(seed, 0)), map[byte][2][]string{}}
	for sort, forms := range grammar {
		split := [2][]string{formSeparator.Split(forms[0], -1)}
		if forms[1] != "" {
			split[1] = formSeparator.Split(forms[1], -1)
		}
		g.forms[sort] = split
	}
	return g
}

func (g *generator) of(sort byte, depth int) string {
	// Now and then an operand has the wrong type.
	if strings.IndexByte("SIBLWD", sort) >= 0 && g.IntN(40) == 0 {
		return "(" + g.of('A', depth) + ")"
	}
	forms := g.forms[sort][0]
	if compound := g.forms[sort][1]; depth > 0 && compound != nil {
		forms = compound
	}
	return g.expand(strings.TrimSpace(forms[g.IntN(len(forms))]), depth)
}

func (g *generator) expand(form string, depth int) string {
	return sortMark.ReplaceAllStringFunc(form, func(mark string) string {
		if len(form) == len(mark) {
			return g.of(mark[1], depth)
		}
		return g.of(mark[1], g.IntN(max(depth, 1)))
	})
}

func (g *generator) expression() generated {
	text := g.of('A', 1+g.IntN(4))
	if g.IntN(2) == 0 {
		return generated{"expression", text}
	}
	return generated{"string", "{{ " + text + " }}"}
}

func (g *generator) template() generated {
	text := strings.NewReplacer("␣", " ", "⏎", "\n").Replace(g.of('H', 0) + g.of('T', 1+g.IntN(4)) + g.of('T', 0))
	return generated{[]string{"string", "file"}[g.IntN(2)], text}
}

func (c generated) evaluate(env Env) Value {
	switch c.Kind {
	case "expression":
		return Expression(c.Text, env)
	case "file":
		return Render(c.Text, env)
	}
	return Eval(scalar(c.Text), env)
}

func generatedEnv() vars {
	env := vars{}
	all := Filter("from_json", nil, generatedVariables).(*Dict)
	for _, name := range all.Keys() {
		env[name.(string)], _ = all.Get(name)
	}
	return env
}

// repr is Python's, of a known value that a template returns.
func repr(v Value) string {
	p := printer{tuplesAsLists: true}
	p.repr(v, 0)
	return p.out.String()
}
