package rehearse

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// A Skipped is a changed job that was not rehearsed, since one like it was.
type Skipped struct {
	Name string `json:"name"`
	Like string `json:"like"`
}

// A Report is a whole rehearsal. It marshals as `prowgrid rehearse -o json` prints it.
type Report struct {
	Jobs       []Result  `json:"jobs"`
	PassedOver []Skipped `json:"passedOver,omitempty"`
}

func (r Report) count(outcome Outcome) int {
	return len(lists.Filter(r.Jobs, func(job Result) bool { return job.Outcome == outcome }))
}

// Failed reports whether any job did.
func (r Report) Failed() bool { return r.count(Failed) > 0 }

func (r Report) totals() string {
	return fmt.Sprintf("%d passed, %d reached a stand-in, %d failed", r.count(Passed), r.count(ReachedStandIn), r.count(Failed))
}

// details are the lines under a job's name.
func (r Report) details(job Result) []string {
	var lines []string
	if job.Reason != "" {
		lines = strings.Split(job.Reason, "\n")
	}
	for _, command := range job.WouldRun {
		lines = lists.AppendNew(lines, "would have run: "+command)
	}
	for _, difference := range job.Differences {
		lines = append(lines, "unlike Prow: "+difference)
	}
	var alike []string
	for _, skipped := range r.PassedOver {
		if skipped.Like == job.Name {
			alike = append(alike, skipped.Name)
		}
	}
	if len(alike) > 0 {
		slices.Sort(alike)
		lines = append(lines, fmt.Sprintf("passed over %d that changed alike: %s", len(alike), strings.Join(alike, ", ")))
	}
	for i, line := range lines {
		lines[i] = plaintext.Line(line)
	}
	return lines
}

// WriteText writes the report for a terminal.
func (r Report) WriteText(w io.Writer) {
	for _, job := range r.Jobs {
		fmt.Fprintf(w, "\n%s: %s, in %.0f s\n", job.Name, job.Outcome, job.Seconds)
		for _, line := range r.details(job) {
			fmt.Fprintf(w, "  %s\n", line)
		}
		fmt.Fprintf(w, "  results: %s\n", job.Folder)
	}
	fmt.Fprintf(w, "\n%s\n", r.totals())
}

// WriteMarkdown writes the report for a comment on a pull request.
func (r Report) WriteMarkdown(w io.Writer) {
	fmt.Fprintf(w, "### Rehearsal: %s\n\n", r.totals())
	if len(r.Jobs) == 0 {
		return
	}
	fmt.Fprint(w, "| Job | Outcome | Took |\n|---|---|---|\n")
	for _, job := range r.Jobs {
		// Prow allows only letters, digits and -._ in a name.
		fmt.Fprintf(w, "| `%s` | %s | %.0f s |\n", job.Name, job.Outcome, job.Seconds)
	}
	if r.count(ReachedStandIn) > 0 {
		fmt.Fprintf(w, "\n`%s` means that the job started and got as far as a cloud tool or a deployer. Its tests did not run.\n", ReachedStandIn)
	}
	for _, job := range r.Jobs {
		open := ""
		if job.Outcome == Failed {
			open = " open"
		}
		// An indented block is text, whatever it holds.
		fmt.Fprintf(w, "\n<details%s><summary>%s</summary>\n\n", open, job.Name)
		for _, line := range r.details(job) {
			fmt.Fprintf(w, "    %s\n", line)
		}
		fmt.Fprint(w, "\n</details>\n")
	}
}
