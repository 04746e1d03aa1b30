// Drills runs each incident's stock job on the local cluster, healthy and then with the incident's fault, and prints a table.
// The jobs' flags come from the spec, through `prowgrid run`. It exits 1 unless every row is green and then red.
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
	runs := flag.Int("runs", 5, "runs of each side, in a drill that compares")
	atOnce := flag.Int("at-once", 3, "clusters at a time")
	flag.Parse()
	picked, err := regexp.Compile(*only)
	if err != nil {
		exit(2, err)
	}
	drills := slices.DeleteFunc(slices.Clone(allDrills), func(d drill) bool { return !picked.MatchString(d.name) })
	if len(drills) == 0 || *runs < 1 || *atOnce < 1 {
		exit(2, fmt.Errorf("-only=%s must match a drill, and -runs and -at-once must be above 0", *only))
	}
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer release()
	r, err := newRunner(*bin, *out, *runs)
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

// perform makes every run that the drills need, once, and then judges them.
func (r *runner) perform(ctx context.Context, drills []drill, atOnce int) []row {
	var single, compared, alone []*side
	sides := make([]drillSides, len(drills))
	for i, d := range drills {
		if d.crio && !hasCRIO() {
			continue
		}
		sides[i] = r.sidesOf(d)
		for _, s := range sides[i].all() {
			switch {
			case slices.Contains(single, s), slices.Contains(compared, s), slices.Contains(alone, s):
			case d.alone:
				alone = append(alone, s)
			case d.compared:
				compared = append(compared, s)
			default:
				single = append(single, s)
			}
		}
	}

	var runs errgroup.Group
	runs.SetLimit(atOnce)
	runs.Go(func() error {
		r.takeTurns(ctx, compared)
		return nil
	})
	for _, s := range single {
		runs.Go(func() error {
			r.run(ctx, s)
			return nil
		})
	}
	_ = runs.Wait()
	r.takeTurns(ctx, alone)

	rows := make([]row, len(drills))
	for i, d := range drills {
		rows[i].drill = d
		switch s := sides[i]; {
		case s.healthy == nil:
			rows[i].whenHealthy = verdict{notRun, "put crio on PATH, or set " + crioVariable}
			rows[i].withFault = verdict{colour: notRun}
		case d.compared:
			rows[i].whenHealthy = r.compare(ctx, s.baseline, s.healthy, d.figure)
			rows[i].withFault = r.compare(ctx, s.baseline, s.faulty, d.figure)
		default:
			rows[i].whenHealthy = judgeRun(s.healthy, d.figure)
			rows[i].withFault = judgeRun(s.faulty, d.figure)
		}
	}
	return rows
}

// takeTurns lets a change in the machine's speed fall on every side alike.
func (r *runner) takeTurns(ctx context.Context, sides []*side) {
	for range r.runs {
		for _, s := range sides {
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
			judge = "`compare`"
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
