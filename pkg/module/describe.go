package module

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Option describes a declared option, for documentation and for tools that
// check a playbook without running it.
type Option struct {
	Name    string
	Aliases []string
	// Type is Ansible's name for it: str, path, bool, int, float, list, dict or raw.
	Type string
	// Elements is the type of a list's elements.
	Elements string
	Required bool
	Secret   bool
	// Default is the text of the default tag; empty when there is none.
	Default string
	Choices []string
	Env     []string
	Doc     string
	// Options are those of a nested struct, or of a list of them.
	Options []Option

	field  []int
	goType reflect.Type
	isPath bool
}

// Return describes a key of a module's result.
type Return struct {
	Name string
	// Type and Elements are named as in [Option].
	Type, Elements string
	// Returned says when the key is present.
	Returned string
	Doc      string
	// Contains lists the keys of a nested struct, or of a list or map of them.
	Contains []Return
}

// Options lists what an options struct declares, in order. It fails on a
// declaration that is wrong, such as an unknown flag or an ill-typed default.
func Options(options any) ([]Option, error) {
	structType := indirect(reflect.TypeOf(options))
	if structType == nil || structType.Kind() != reflect.Struct {
		return nil, fmt.Errorf("options must be declared as a struct, not %T", options)
	}
	return declaredOptions(structType, nil)
}

// Check reports whether the module would accept value for this option. The
// value is one that JSON or YAML decodes to. Environment variables and
// Validate methods are not consulted.
func (o Option) Check(value any) error {
	if value == nil || o.goType == nil {
		return nil
	}
	decoder := decoder{task: new(Task), offHost: true}
	decoder.set(reflect.New(o.goType).Elem(), o, value, o.Name)
	if len(decoder.problems) > 0 {
		return decoder.problems[0]
	}
	return nil
}

func declaredOptions(structType reflect.Type, enclosing []reflect.Type) ([]Option, error) {
	if slices.Contains(enclosing, structType) {
		return nil, fmt.Errorf("%v contains itself", structType)
	}
	var options []Option
	names := map[string]bool{}
	for _, field := range reflect.VisibleFields(structType) {
		if field.Anonymous && field.Type.Kind() == reflect.Pointer {
			return nil, fmt.Errorf("declaration of %v.%s: embed the struct, not a pointer to it", structType, field.Name)
		}
		if !field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct {
			continue
		}
		option, err := declaredOption(field, append(enclosing, structType))
		if err != nil {
			return nil, fmt.Errorf("declaration of %v.%s: %w", structType, field.Name, err)
		}
		for _, name := range option.names() {
			if names[name] {
				return nil, fmt.Errorf("declaration of %v.%s: the name %s is taken", structType, field.Name, name)
			}
			names[name] = true
		}
		options = append(options, option)
	}
	return options, nil
}

func declaredOption(field reflect.StructField, enclosing []reflect.Type) (Option, error) {
	name, flags, _ := strings.Cut(field.Tag.Get("option"), ",")
	option := Option{
		Name: name, Aliases: splitList(field.Tag.Get("aliases")), Default: field.Tag.Get("default"),
		Choices: splitList(field.Tag.Get("choices")), Env: splitList(field.Tag.Get("env")), Doc: field.Tag.Get("doc"),
		field: field.Index, goType: field.Type,
	}
	if name == "" {
		return option, errors.New("no option tag names it")
	}
	for _, flag := range splitList(flags) {
		switch flag {
		case "required":
			option.Required = true
		case "secret":
			option.Secret = true
		case "path":
			option.isPath = true
		default:
			return option, fmt.Errorf("unknown flag %q", flag)
		}
	}
	inner := innermost(field.Type)
	if ansibleType(inner) == "" {
		return option, fmt.Errorf("an option cannot be a %v", inner)
	}
	option.Type, option.Elements = typeAndElements(field.Type)
	if option.isPath && option.Type == "str" {
		option.Type = "path"
	} else if option.isPath && option.Elements == "str" {
		option.Elements = "path"
	}
	if inner.Kind() == reflect.Struct {
		var err error
		if option.Options, err = declaredOptions(inner, enclosing); err != nil {
			return option, err
		}
	}
	switch {
	case option.Secret && inner.Kind() != reflect.String:
		return option, errors.New("only text can be secret")
	case option.Default == "":
		return option, nil
	case option.Required:
		return option, errors.New("a required option has no default")
	}
	return option, option.Check(option.Default)
}

func (o Option) names() []string { return append([]string{o.Name}, o.Aliases...) }

// Returns lists the keys of a result struct, in order.
func Returns(result any) []Return {
	return declaredReturns(indirect(reflect.TypeOf(result)), nil)
}

func declaredReturns(structType reflect.Type, enclosing []reflect.Type) []Return {
	if structType == nil || structType.Kind() != reflect.Struct || encodesAsText(structType) || slices.Contains(enclosing, structType) {
		return nil
	}
	var returns []Return
	for i := range structType.NumField() {
		field := structType.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		contains := declaredReturns(innermost(field.Type), append(enclosing, structType))
		if field.Anonymous && name == "" {
			returns = append(returns, contains...)
			continue
		}
		if !field.IsExported() || name == "-" {
			continue
		}
		if name == "" {
			name = field.Name
		}
		key := Return{Name: name, Returned: field.Tag.Get("returned"), Doc: field.Tag.Get("doc"), Contains: contains}
		key.Type, key.Elements = typeAndElements(field.Type)
		if encodesAsText(field.Type) {
			key.Type, key.Elements = "str", ""
		}
		returns = append(returns, key)
	}
	return returns
}

var durationType = reflect.TypeFor[time.Duration]()

func encodesAsText(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func typeAndElements(t reflect.Type) (name, elements string) {
	t = indirect(t)
	if t.Kind() == reflect.Slice {
		return "list", ansibleType(indirect(t.Elem()))
	}
	return ansibleType(t), ""
}

// ansibleType returns "" for a type that Ansible has no name for.
func ansibleType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == durationType, kind == reflect.Float32, kind == reflect.Float64:
		return "float"
	case kind == reflect.String:
		return "str"
	case kind == reflect.Bool:
		return "bool"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "int"
	case kind == reflect.Slice:
		return "list"
	case kind == reflect.Struct, kind == reflect.Map && t.Key().Kind() == reflect.String:
		return "dict"
	case kind == reflect.Interface && t.NumMethod() == 0:
		return "raw"
	}
	return ""
}

func indirect(t reflect.Type) reflect.Type {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// innermost looks through pointers, lists and maps to what they hold.
func innermost(t reflect.Type) reflect.Type {
	for t = indirect(t); t.Kind() == reflect.Slice || t.Kind() == reflect.Map && t.Key().Kind() == reflect.String; {
		t = indirect(t.Elem())
	}
	return t
}
