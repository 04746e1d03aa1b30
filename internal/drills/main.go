// Drills runs each incident's stock job on the local cluster, healthy and then with the incident's fault, and prints a table.
// The jobs' flags come from the spec, through `prowgrid run` and `ab`. It exits 1 unless every row is green and then red.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const crioVariable = "PROWGRID_CRIO_DIR"

func main() {
	bin := flag.String("bin", "bin", "the `folder` that holds prowgrid, the deployer and the testers")
	out := flag.String("out", "_artifacts/drills", "the `folder` under which each table's runs are kept")
	only := flag.String("only", "", "run only the drills whose names match this `pattern`")
	atOnce := flag.Int("at-once", 3, "clusters at a time, in the drills that do not compare")
	flag.Parse()
	picked, err := regexp.Compile(*only)
	if err != nil {
		exit(2, err)
	}
	drills := slices.DeleteFunc(slices.Clone(allDrills), func(d drill) bool { return !picked.MatchString(d.name) })
	if len(drills) == 0 || *atOnce < 1 {
		exit(2, fmt.Errorf("-only=%s must match a drill, and -at-once must be above 0", *only))
	}
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer release()
	r, err := newRunner(*bin, *out)
	if err != nil {
		exit(1, err)
	}

	began := time.Now()
	rows := r.perform(ctx, drills, *atOnce)
	held := printTable(os.Stdout, rows)
	fmt.Printf("\n%d of %d drills held, in %s. The runs are in %s.\n", held, len(rows), time.Since(began).Round(time.Second), r.out)
	if held < len(rows) {
		os.Exit(1)
	}
}

func exit(status int, err error) {
	fmt.Fprintln(os.Stderr, "drills:", err)
	os.Exit(status)
}

// row is a drill with what came of it.
type row struct {
	drill
	whenHealthy, withFault verdict
}

func (r row) held() bool { return r.whenHealthy.colour == green && r.withFault.colour == red }

// perform makes every run that the drills need. Comparisons have the machine to themselves, since other clusters would blur them.
func (r *runner) perform(ctx context.Context, drills []drill, atOnce int) []row {
	var single []*side
	for _, d := range drills {
		if d.compared || d.crio && !hasCRIO() {
			continue
		}
		for _, s := range []*side{r.side(d, "healthy", d.healthy), r.side(d, "faulty", d.faulty)} {
			if !slices.Contains(single, s) {
				single = append(single, s)
			}
		}
	}
	r.runEach(ctx, single, atOnce)

	rows := make([]row, len(drills))
	for i, d := range drills {
		healthy := r.side(d, "healthy", d.healthy)
		faulty := r.side(d, "faulty", d.faulty)
		switch {
		case d.crio && !hasCRIO():
			rows[i] = row{d, verdict{notRun, "put crio on PATH, or set " + crioVariable}, verdict{colour: notRun}}
		case d.compared:
			rows[i] = row{d, r.compare(ctx, healthy, d.figure), r.compare(ctx, faulty, d.figure)}
		default:
			rows[i] = row{d, judgeRun(healthy, d.figure), judgeRun(faulty, d.figure)}
		}
	}
	return rows
}

// runEach runs the sides side by side, and then alone each one that the others disturbed.
func (r *runner) runEach(ctx context.Context, sides []*side, atOnce int) {
	var runs errgroup.Group
	runs.SetLimit(atOnce)
	for _, s := range sides {
		runs.Go(func() error {
			r.run(ctx, s)
			return nil
		})
	}
	_ = runs.Wait()
	for _, s := range sides {
		if result, err := s.lastResult(); err == nil && result.wasDisturbed() {
			r.run(ctx, s)
		}
	}
}

func hasCRIO() bool {
	_, err := exec.LookPath("crio")
	return err == nil || os.Getenv(crioVariable) != ""
}

func printTable(out io.Writer, rows []row) (held int) {
	fmt.Fprintln(out, "\n| Drill | Fault | Figure | Judged by | Healthy | With the fault | Held |\n|---|---|---|---|---|---|---|")
	for _, r := range rows {
		fault, judge, outcome := r.fault, "the job", "NO"
		if r.onlyFlags {
			fault += " \\*"
		}
		if r.compared {
			judge = "`ab`"
		}
		if r.held() {
			outcome = "yes"
			held++
		}
		fmt.Fprintf(out, "| `%s` | %s | `%s` | %s | %s | %s | %s |\n", r.name, fault, r.figure, judge, r.whenHealthy, r.withFault, outcome)
	}
	fmt.Fprintln(out, "\n\\* Only a change of the job's flags.\n\nFlags added to each job's own, to keep it short:")
	for _, r := range rows {
		fmt.Fprintf(out, "- `%s`, %s: `%s`\n", r.name, r.job, strings.Join(slices.Concat(r.smaller.cluster, r.smaller.tester), " "))
	}
	return held
}
