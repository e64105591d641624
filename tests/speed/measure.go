package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// longRun is the time past which one run says enough.
const longRun = 5 * time.Second

// command is one line of a comparison.
type command struct {
	label, dir string
	args       []string
	// proof is text that it prints only if it did its work: exit codes cannot
	// tell findings and unreadable files from a wrong call.
	proof string
}

type sample struct {
	wall, cpu time.Duration
	megabytes float64
	exit      int
}

// compare runs the commands in turns, so that a change of load hits all alike.
func (b *bench) compare(title string, commands []command) error {
	samples := make([][]sample, len(commands))
	for round := range b.runs {
		for i, c := range commands {
			if round > 0 && samples[i][0].wall > longRun {
				continue
			}
			s, err := c.measure(filepath.Join(b.scratch, "output"))
			if err != nil {
				return fmt.Errorf("%s: %w", c.label, err)
			}
			samples[i] = append(samples[i], s)
		}
	}
	fmt.Printf("\n%s\n  %-28s %10s %8s %10s %10s %8s %5s\n", title, "", "wall", "ratio", "CPU", "peak", "ratio", "exit")
	base := median(samples[0])
	for i, c := range commands {
		s := median(samples[i])
		fmt.Printf("  %-28s %8.3f s %8.2f %8.3f s %7.0f MB %8.2f %5d\n", c.label,
			s.wall.Seconds(), s.wall.Seconds()/base.wall.Seconds(), s.cpu.Seconds(), s.megabytes, s.megabytes/base.megabytes, s.exit)
	}
	return nil
}

func median(samples []sample) sample {
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
	return samples[len(samples)/2]
}

// measure sends the output to a file: a child's peak memory is never counted
// as less than its parent's, so this process must stay small.
func (c command) measure(outputPath string) (sample, error) {
	output, err := os.Create(outputPath)
	if err != nil {
		return sample{}, err
	}
	defer output.Close()
	cmd := exec.Command(c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, output, output
	start := time.Now()
	err = cmd.Run()
	wall := time.Since(start)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exit.Exited()) {
		return sample{}, err
	}
	if text := ends(output); !bytes.Contains(text, []byte(c.proof)) {
		return sample{}, fmt.Errorf("it did not do its work:\n%s", text)
	}
	state := cmd.ProcessState
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which alone counts in bytes
		peak *= 1024
	}
	return sample{wall, state.UserTime() + state.SystemTime(), peak / 1e6, state.ExitCode()}, nil
}

// ends returns the start and the end of a file that was just written.
func ends(file *os.File) []byte {
	const part = 1024
	size, _ := file.Seek(0, io.SeekCurrent)
	head, _ := io.ReadAll(io.NewSectionReader(file, 0, part))
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(part, size-part), part))
	return append(head, tail...)
}
