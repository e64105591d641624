package main

import (
	"io"
	"os"

	"github.com/interlock/interlock/lint/internal/check"
	"github.com/interlock/interlock/lint/internal/report"
)

// mend makes the repairs, tells of them, and leaves in the report what they do not mend.
func (a *app) mend(r *report.Report, options check.Options, format string) error {
	mended, err := check.Mend(a.files, options, r.Result)
	if err != nil {
		return err
	}
	if err := mended.Write(); err != nil {
		return err
	}
	var out io.Writer = os.Stderr
	if format == "text" {
		out = a.out
	}
	r.WriteRepairs(out, mended)
	r.Result = mended.Result
	return nil
}

func (a *app) showPatch(r report.Report, options check.Options) error {
	mended, err := check.Mend(a.files, options, r.Result)
	if err != nil {
		return err
	}
	return r.WritePatch(a.out, os.Stderr, mended)
}
