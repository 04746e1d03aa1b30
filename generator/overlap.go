package generator

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/command/overlap"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// Overlap sorts hand-written jobs by whether the spec's jobs replace them.
type Overlap struct {
	Covered   []overlap.Verdict `json:"covered"`
	Near      []overlap.Verdict `json:"near"`
	Uncovered []string          `json:"uncovered"`
}

// Overlap compares the jobs in files and folders with the spec's. Repos maps ORG/NAME to a checkout that holds image-config files.
func (p *Project) Overlap(paths []string, repos map[string]string) (*Overlap, error) {
	if len(paths) == 0 {
		return nil, errors.New("name the job files to compare")
	}
	var problems diag.List
	written, presets := overlap.Read(paths, &problems)
	if _, err := outcome(source.Files{}, &problems); err != nil {
		return nil, err
	}
	found := &Overlap{Covered: []overlap.Verdict{}, Near: []overlap.Verdict{}, Uncovered: []string{}}
	for _, verdict := range overlap.Find(overlap.Input{Plan: p.plan, Written: written, Presets: presets, Repos: repos}) {
		switch verdict.Status {
		case overlap.Covered:
			found.Covered = append(found.Covered, verdict)
		case overlap.Near:
			found.Near = append(found.Near, verdict)
		case overlap.Uncovered:
			found.Uncovered = append(found.Uncovered, verdict.Name)
		}
	}
	return found, nil
}

// Print writes each job with what was found, and then the counts.
func (o *Overlap) Print(w io.Writer) {
	line := func(format, text string) { fmt.Fprintf(w, format+"\n", plaintext.Line(text)) }
	warned := 0
	for _, job := range o.Covered {
		line("covered    %s", job.Name)
		line("    by %s", strings.Join(job.By, ", "))
		for _, warning := range job.Warnings {
			line("    warning: %s", warning)
		}
		warned += min(1, len(job.Warnings))
	}
	for _, job := range o.Near {
		line("near       %s", job.Name)
		line("    to %s", strings.Join(job.By, ", "))
		for _, difference := range job.Differs {
			line("    %s", difference)
		}
	}
	for _, name := range o.Uncovered {
		line("uncovered  %s", name)
	}
	fmt.Fprintf(w, "Hand-written jobs: %d. Covered: %d (%d with warnings). Near: %d. Uncovered: %d.\n",
		len(o.Covered)+len(o.Near)+len(o.Uncovered), len(o.Covered), warned, len(o.Near), len(o.Uncovered))
}
