package source

import (
	"fmt"
	"strings"
)

// The limits on one file. Each is far above what real projects need.
const (
	// MaxFileSize is the size in bytes of the largest file that is read.
	MaxFileSize = 32 << 20
	// MaxEntries is how many lines, keys and items a file may have together.
	MaxEntries = 3_000_000
	// MaxDepth is how deeply lists and maps may nest.
	MaxDepth = 200
	// MaxAliasExpansion is how many values a file's aliases may stand for. A
	// string counts once more for each bytesPerValue of its length.
	MaxAliasExpansion = 1_000_000
	bytesPerValue     = 100
	// MaxTasks is how many maps the lists of a playbook or task file may hold,
	// with its aliases expanded.
	MaxTasks = 100_000
)

// entries estimates a text's values from its punctuation. A parsed value takes
// hundreds of bytes, so parsing to count them would defeat the limit.
func entries(text string) (count int) {
	for i := range len(text) {
		switch text[i] {
		case '\n', ',', ':', '=', '[', '{':
			count++
		case ' ':
			if i > 0 && text[i-1] == '-' {
				count++
			}
		}
	}
	return count
}

func tooManyTasks(at Pos) *Problem {
	return &Problem{at, fmt.Sprintf("the file has more tasks, or other maps in lists, than the task limit of %d", MaxTasks)}
}

// writtenTasks counts the lines that open a map in a list, if the text is itself
// a list, so that too long a one is refused before it is parsed.
func writtenTasks(text string) (count int) {
	if len(text) < MaxTasks {
		return 0
	}
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "- "):
			if strings.Contains(line, ": ") || strings.HasSuffix(line, ":") {
				count++
			}
		case count == 0 && line != "" && !strings.ContainsAny(line[:1], "#%-"):
			return 0
		}
	}
	return count
}

// tasksIn counts the maps in a value's lists, once for each alias that leads to them.
func tasksIn(node *Node) (count int) {
	for _, item := range node.Items {
		if count += tasksIn(item); item.Kind == Map {
			count++
		}
	}
	for _, field := range node.Fields {
		count += tasksIn(field.Value)
	}
	return count
}
