package check

import (
	"os"
	"os/exec"
	"strings"
)

// Deleted asks git for the files that the commit in the making deletes, or the
// commits that pre-commit was told to compare. pre-commit passes on only files
// that exist, yet deleting a handler's file makes a hazard in another.
func Deleted(workDir string) []string {
	commits := "--cached"
	if from, to := os.Getenv("PRE_COMMIT_FROM_REF"), os.Getenv("PRE_COMMIT_TO_REF"); from != "" && to != "" {
		commits = from + "..." + to
	}
	git := exec.Command("git", "diff", "--name-only", "--relative", "--no-renames", "--diff-filter=D", "-z", commits, "--")
	git.Dir = workDir
	names, _ := git.Output() // outside a repository nothing is being deleted
	return strings.FieldsFunc(string(names), func(r rune) bool { return r == 0 })
}
