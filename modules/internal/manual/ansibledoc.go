package manual

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/modules/spec"
	"github.com/interlock/interlock/pkg/module"
)

// AnsibleDoc returns the three Python assignments that ansible-doc reads from a module's file.
func AnsibleDoc(m spec.Module) (string, error) {
	documentation, err := yaml.Marshal(map[string]any{
		"module": m.Name, "author": "Interlock", "short_description": m.Summary,
		"description": ansibleParagraphs(m.Description), "notes": ansibleParagraphs(m.Notes),
		"options": ansibleOptions(m.DeclaredOptions()),
	})
	if err != nil {
		return "", err
	}
	returns, err := yaml.Marshal(ansibleReturns(module.Returns(m.Result)))
	if err != nil {
		return "", err
	}
	call := regexp.MustCompile(`(?m)^([ -]*)(` + m.Name + `:)`)
	examples := call.ReplaceAllString(m.Examples, "${1}"+spec.Collection+".${2}")
	return fmt.Sprintf("DOCUMENTATION = %s\n\nEXAMPLES = %s\n\nRETURN = %s\n",
		pythonText(string(documentation)), pythonText(examples), pythonText(string(returns))), nil
}

type ansibleOption struct {
	Description string                   `yaml:"description"`
	Type        string                   `yaml:"type"`
	Elements    string                   `yaml:"elements,omitempty"`
	Required    bool                     `yaml:"required,omitempty"`
	Default     any                      `yaml:"default,omitempty"`
	Choices     []string                 `yaml:"choices,omitempty"`
	Aliases     []string                 `yaml:"aliases,omitempty"`
	Suboptions  map[string]ansibleOption `yaml:"suboptions,omitempty"`
}

func ansibleOptions(options []module.Option) map[string]ansibleOption {
	byName := map[string]ansibleOption{}
	for _, option := range options {
		byName[option.Name] = ansibleOption{
			Description: ansibleMarkup(optionProse(option)), Type: option.Type, Elements: option.Elements,
			Required: option.Required, Default: typedDefault(option), Choices: option.Choices, Aliases: option.Aliases,
			Suboptions: ansibleOptions(option.Options),
		}
	}
	return byName
}

func typedDefault(option module.Option) any {
	switch option.Type {
	case "bool", "int", "float":
		var value any
		if yaml.Unmarshal([]byte(option.Default), &value) == nil {
			return value
		}
	}
	switch {
	case option.Default == "":
		return nil
	case option.Type == "list":
		return strings.Split(option.Default, ",")
	}
	return option.Default
}

type ansibleReturn struct {
	Description string                   `yaml:"description"`
	Type        string                   `yaml:"type"`
	Elements    string                   `yaml:"elements,omitempty"`
	Returned    string                   `yaml:"returned"`
	Contains    map[string]ansibleReturn `yaml:"contains,omitempty"`
}

func ansibleReturns(returns []module.Return) map[string]ansibleReturn {
	byName := map[string]ansibleReturn{}
	for _, key := range returns {
		byName[key.Name] = ansibleReturn{
			Description: ansibleMarkup(tagProse(key.Doc)), Type: key.Type, Elements: key.Elements,
			Returned: cmp.Or(key.Returned, "success"), Contains: ansibleReturns(key.Contains),
		}
	}
	return byName
}

func ansibleParagraphs(paragraphs []string) []string {
	var marked []string
	for _, paragraph := range paragraphs {
		marked = append(marked, ansibleMarkup(paragraph))
	}
	return marked
}

// ansibleMarkup turns `code` into C(code), unless a parenthesis would end that early.
func ansibleMarkup(prose string) string {
	return backquoted.ReplaceAllStringFunc(prose, func(code string) string {
		if strings.Contains(code, ")") {
			return code
		}
		return "C(" + strings.Trim(code, "`") + ")"
	})
}

// pythonText is a Python string literal that keeps its lines. Go's escapes are Python's too.
func pythonText(text string) string {
	var literal strings.Builder
	for line := range strings.Lines(text) {
		escaped := strconv.QuoteToASCII(strings.TrimSuffix(line, "\n"))
		literal.WriteString(escaped[1:len(escaped)-1] + "\n")
	}
	return `"""` + "\n" + literal.String() + `"""`
}
