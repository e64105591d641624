// Package adoption tests the linter as a team meets it: through pre-commit, in
// CI, in a browser, and by the examples in its docs.
package adoption
