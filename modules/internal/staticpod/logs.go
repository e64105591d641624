package staticpod

import (
	"encoding/json"
	"io"
	"os"
	"strings"
)

const (
	logTailBytes = 16 << 10
	logTailLines = 20
)

// lastLogLines returns the end of a container's log, or nothing if it cannot be read.
func lastLogLines(path string) []string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start := max(0, info.Size()-logTailBytes)
	tail, _ := io.ReadAll(io.NewSectionReader(file, start, logTailBytes))
	entries := string(tail)
	if start > 0 {
		_, entries, _ = strings.Cut(entries, "\n")
	}
	var output strings.Builder
	for entry := range strings.Lines(entries) {
		output.WriteString(logText(entry))
	}
	if output.Len() == 0 {
		return nil
	}
	lines := strings.Split(strings.TrimSuffix(output.String(), "\n"), "\n")
	return lines[max(0, len(lines)-logTailLines):]
}

// logText returns what the container wrote, from an entry in Docker's JSON or
// in the CRI's "time stream tag text", where the tag P marks part of a line.
func logText(entry string) string {
	var docker struct{ Log string }
	if json.Unmarshal([]byte(entry), &docker) == nil {
		return docker.Log
	}
	fields := strings.SplitN(entry, " ", 4)
	switch {
	case len(fields) < 4:
		return entry
	case fields[2] == "P":
		return strings.TrimSuffix(fields[3], "\n")
	}
	return fields[3]
}
