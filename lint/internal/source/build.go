package source

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// builder turns the parser's tree into nodes, and keeps the first failure.
type builder struct {
	at        Pos
	disguised bool
	// anchors holds the zero value for an anchor that is still being built.
	anchors  map[*yaml.Node]built
	expanded int
	failure  *Problem
}

// built is a node with the measures that it has once aliases are expanded.
type built struct {
	node         *Node
	size, height int
}

func (b *builder) pos(y *yaml.Node) Pos { return b.at.offset(y.Line, y.Column) }

// offset returns a place in a text that starts at p.
func (p Pos) offset(line, column int) Pos {
	if line == 1 {
		column += p.Column - 1
	}
	return Pos{p.Path, p.Line + line - 1, column}
}

func (b *builder) fail(y *yaml.Node, message string) built {
	if b.failure == nil {
		b.failure = &Problem{b.pos(y), message}
	}
	return built{node: &Node{}}
}

func tooDeep() string {
	return fmt.Sprintf("lists and maps go deeper than the nesting limit of %d", MaxDepth)
}

func (b *builder) build(y *yaml.Node, depth int, unsafe bool) built {
	switch {
	case depth > MaxDepth || b.failure != nil:
		return b.fail(y, tooDeep())
	case y.Kind == yaml.AliasNode:
		return b.alias(y, depth)
	case y.Anchor == "":
		return b.value(y, depth, unsafe)
	case b.anchors == nil:
		b.anchors = map[*yaml.Node]built{}
	}
	b.anchors[y] = built{}
	result := b.value(y, depth, unsafe)
	b.anchors[y] = result
	return result
}

func (b *builder) alias(y *yaml.Node, depth int) built {
	target := b.anchors[y.Alias]
	b.expanded += target.size
	switch {
	case target.node == nil:
		return b.fail(y, "this alias stands inside the value that it refers to")
	case b.expanded > MaxAliasExpansion:
		return b.fail(y, fmt.Sprintf("aliases stand for more than the alias expansion limit of %d values", MaxAliasExpansion))
	case depth+target.height > MaxDepth:
		return b.fail(y, tooDeep())
	}
	return target
}

func (b *builder) value(y *yaml.Node, depth int, unsafe bool) built {
	result := built{node: &Node{Pos: b.pos(y)}, size: 1 + len(y.Value)/bytesPerValue}
	tag := ""
	if y.Style&yaml.TaggedStyle != 0 {
		tag = y.Tag
	}
	switch tag {
	case "!vault", "!vault-encrypted":
		result.node.Kind, result.node.Value = Vault, y.Value
		return result
	case "!unsafe":
		unsafe = true
	case "", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!timestamp", "!!merge",
		"!!seq", "!!map", "!!set", "!!omap", "!!pairs", "!!python/unicode", "!!python/dict":
	default:
		// The tag is not quoted: it is often a password that starts with "!".
		return b.fail(y, `Ansible does not know this YAML tag; quote a value that starts with "!"`)
	}
	if y.Kind == yaml.ScalarNode {
		result.node.Value, result.node.Unsafe = b.scalar(y, tag), unsafe
		return result
	}
	children := make([]*Node, len(y.Content))
	for i, content := range y.Content {
		child := b.build(content, depth+1, unsafe)
		children[i] = child.node
		result.size += child.size
		result.height = max(result.height, child.height+1)
	}
	if y.Kind == yaml.SequenceNode {
		result.node.Kind, result.node.Items = List, children
	} else {
		result.node.Kind, result.node.Fields = Map, b.fields(y, children)
	}
	return result
}

func (b *builder) scalar(y *yaml.Node, tag string) any {
	text := y.Value
	if b.disguised {
		text = reveal(text)
	}
	switch tag {
	case "":
		if y.Style == 0 {
			return plainValue(text)
		}
	case "!unsafe":
		if y.Style == yaml.TaggedStyle && text != "" {
			return plainValue(text)
		}
	case "!!int", "!!bool":
		return plainValue(text)
	case "!!null":
		return nil
	case "!!float":
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			return value
		}
		return plainValue(text)
	case "!!binary":
		if data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err == nil {
			return string(data)
		}
	}
	return text
}

// fields pairs a map's keys and values. Merged entries come first, so that the
// map's own win.
func (b *builder) fields(y *yaml.Node, children []*Node) []Field {
	var merged []Field
	own := make([]Field, 0, len(children)/2)
	for i := 0; i+1 < len(children); i += 2 {
		key, value := children[i], children[i+1]
		switch {
		case y.Content[i].Tag == "!!merge":
			for _, other := range slices.Backward(value.AsList()) {
				if other.Kind != Map {
					b.fail(y.Content[i], `"<<" needs a map or a list of maps to merge`)
				}
				merged = append(merged, other.Fields...)
			}
		case key.Kind == Map && y.Style&yaml.FlowStyle != 0:
			b.fail(y, unquotedTemplate)
		case key.Kind != Scalar:
			b.fail(y.Content[i], "a key must be a single value; quote a key that starts with a brace or a bracket")
		default:
			own = append(own, Field{Name: key.Text(), Key: key, Value: value})
		}
	}
	if merged != nil {
		own = append(merged, own...)
	}
	return lastOfEachKey(own)
}

// NewMap returns a node for a map that was not written as YAML.
func NewMap(fields []Field, pos Pos) *Node {
	return &Node{Kind: Map, Pos: pos, Fields: lastOfEachKey(fields)}
}

// lastOfEachKey keeps a repeated key in its first place with its last value, as
// a Python dictionary does.
func lastOfEachKey(fields []Field) []Field {
	const searchable = 16
	var places map[any]int
	if len(fields) > searchable {
		places = make(map[any]int, len(fields))
	}
	kept := fields[:0]
	for _, field := range fields {
		place, seen := places[field.Key.Value]
		if places == nil {
			place = slices.IndexFunc(kept, func(f Field) bool { return f.Key.Value == field.Key.Value })
			seen = place >= 0
		}
		if seen {
			kept[place] = field
			continue
		}
		if places != nil {
			places[field.Key.Value] = len(kept)
		}
		kept = append(kept, field)
	}
	return kept
}
